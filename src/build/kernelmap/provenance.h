#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "build/kernelmap/build_tree.h"
#include "config/config.h"

namespace whittle::kernelmap {

struct SourceTree {
  std::string root;  // a real path
  // The commit's files and submodules with their ids. Not known for a copy with no `.git`.
  std::optional<std::map<std::string, std::string>> tracked;
  std::vector<config::Generated> generated;
};

// Where a file that a compiler read came from.
struct Origin {
  std::set<std::string> files;     // of the repository, which it is or is a translation of
  std::set<std::string> inputs;    // of the repository, from which it was generated
  std::set<std::string> steering;  // of the repository, which its translator read
  std::string outside;             // its own path, if it belongs to no repository or build
  std::string newest;              // the file behind it that was modified last
  int64_t modified_at = 0;
  bool configured = false;  // CMake wrote it
};

// Traces files back through hipify, generators and links. Nothing is guessed from a name.
class Provenance {
 public:
  // `dependencies` gives what each object read, for generators that are themselves compiled.
  Provenance(const SourceTree& sources, const std::deque<BuildTree>& builds,
             const std::map<std::string, Strings>& dependencies);

  // Throws Error if `path` is missing, or is a build product that nothing accounts for.
  const Origin& trace(const std::string& path);

 private:
  void read_manifest(const std::string& path);
  void read_manifests_above(const std::string& path);
  Origin find(const std::string& path);
  bool add_configuration(const std::string& real, Origin& origin) const;
  bool is_source(const std::string& real) const;
  bool is_ours(const std::string& real) const;
  std::optional<Strings> inputs_of(const std::string& real) const;

  const SourceTree& sources_;
  const std::deque<BuildTree>& builds_;
  const std::map<std::string, Strings>& dependencies_;
  std::set<std::string> searched_;
  std::map<std::string, std::string> originals_;
  std::map<std::string, Strings> listed_inputs_;
  std::map<std::string, Origin> known_;
  Strings open_;
};

}  // namespace whittle::kernelmap
