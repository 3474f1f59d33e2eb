#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "base/bitmap.h"
#include "base/text.h"
#include "lang/python/outline.h"

namespace whittle::lang::python {

// Which of the repository's Python modules load which others when they are imported.
class ImportGraph {
 public:
  explicit ImportGraph(Strings sorted_paths);
  ImportGraph(const ImportGraph&) = delete;
  ImportGraph& operator=(const ImportGraph&) = delete;

  // Adds to the edges that `path` has.
  void add(const std::string& path, const Outline& outline);
  std::string encode_edges() const;
  // Throws Error.
  void decode_edges(std::string_view bytes);

  // The files that `module`, as `importer` spells it, may be. None if it is not the repository's.
  Strings resolve(std::string_view importer, std::string_view module) const;
  // The name that Python knows it by.
  std::string absolute(std::string_view importer, std::string_view module) const;
  // True if importing `module` from `importer` may changed back there.
  bool is_circular(const std::string& importer, std::string_view module) const;

  // What importing `path` loads, with the packages above it.
  std::set<std::string_view> closure(const std::string& path) const;

 private:
  Bitmap reached_from(std::vector<uint32_t> pending) const;
  bool is_package(std::string_view folder) const;
  std::vector<uint32_t> loaded_by(std::string_view importer, std::string_view module) const;

  Strings paths_;
  std::unordered_map<std::string_view, uint32_t> index_;
  std::unordered_multimap<std::string_view, uint32_t> by_stem_;
  std::vector<std::vector<uint32_t>> edges_;
};

// `module` and `name` as one dotted name.
std::string submodule(std::string_view module, std::string_view name);

}  // namespace whittle::lang::python
