#pragma once

#include <memory>
#include <unordered_map>

#include "evidence/evidence.h"
#include "lang/python/import_graph.h"
#include "lang/python/outline.h"
#include "lang/python/readers.h"

namespace whittle::lang::python {

using ReaderTable = std::unordered_map<std::string, std::vector<Reader>>;

// Indexes the modules that the draft's recordings imported, and the functions that they entered.
// Apart from those it lists their other functions, and the modules that any code could load.
// `paths` are the tree's files, sorted.
evidence::Table build_name_index(const Tree& tree, const Strings& paths,
                                 const evidence::FactTable& facts);

// The stored index, brought up to date with the modules that changed since it was made.
class NameIndex {
 public:
  // `drifted` differ between the evidence's commit and the tree of `before`. `changed` differ
  // between that and `after`.
  NameIndex(const evidence::Evidence& evidence, const Strings& drifted, OutlineCache& before,
            const Strings& changed, OutlineCache& after);

  bool exists() const { return !modules_.empty(); }
  bool has(std::string_view module) const { return std::ranges::binary_search(modules_, module); }
  std::vector<Reader> readers(const std::string& key) const;
  // The code that no recording ran. An index of 2.0 lacks it.
  bool has_other_readers() const;
  void add_other_readers(const std::string& key, std::vector<Reader>& readers);
  // With the imports of both trees.
  const ImportGraph& imports();
  // With only those that the evidence's commit had, and the recordings therefore ran.
  const ImportGraph& recorded_imports();

 private:
  std::unique_ptr<ImportGraph> stored_imports() const;

  const evidence::StoredTable& stored_;
  OutlineCache& before_;
  OutlineCache& after_;
  const Strings& changed_;
  std::vector<std::string_view> modules_;
  std::vector<std::string_view> all_modules_;  // read when it is first needed
  std::vector<size_t> drifted_;                // indexes into `modules_`
  ReaderTable newer_;
  std::unique_ptr<ImportGraph> imports_;
  std::unique_ptr<ImportGraph> recorded_imports_;
};

}  // namespace whittle::lang::python
