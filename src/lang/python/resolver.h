// Finds what a dotted name in one of the repository's modules stands for.
#pragma once

#include "lang/python/acts.h"
#include "lang/python/name_index.h"

namespace whittle::lang::python {

struct Meaning {
  enum class Kind : uint8_t {
    Local,    // or a built-in
    Own,      // `entity` of `module` binds the first of the names that were left
    Foreign,  // `module` is its whole dotted name
    Unknown,
  };

  Kind kind;
  std::string module{};
  const Entity* entity = nullptr;
  Names rest{};  // the names after the entity's
};

class Resolver {
 public:
  // `changed` are the changed paths, sorted. The index does not know the new ones.
  Resolver(std::function<NameIndex&()> index, OutlineCache& outlines, const Strings& changed);

  std::vector<Meaning> meanings(const std::string& module, const Names& dotted, int depth = 0);
  // What a class is made from: its bases, metaclasses and decorators, and those of its bases.
  struct Lineage {
    std::set<std::string> names{"*"};  // the last of each; "*" stands for any of a library's
    Strings foreign{};                 // the dotted names of those of libraries
    // A call of the class may run some of its code, or a library's, and never get to __init__.
    bool intercepts_calls = false;
  };
  Lineage lineage(const std::string& module, std::string_view name);
  bool binds(const std::string& module, std::string_view name) {
    return exists(module) && !outline(module).definitions_of(name).empty();
  }
  // The files that an import may load. None if it is not the repository's.
  Strings files_of(const std::string& importer, std::string_view module);

  const IndexedOutline& outline(const std::string& module) { return outlines_.get(module); }
  const Tree& tree() const { return outlines_.tree(); }
  bool exists(const std::string& module) const { return outlines_.tree().exists(module); }
  Code code(const std::string& module);
  std::vector<Act> acts(const std::string& module, Range range) {
    return acts_in(code(module), range);
  }

 private:
  // The names that statements such as `a, b = make()` bind. They may share what they hold.
  const Names& unpacked(const std::string& module);
  std::vector<Meaning> in_import(const std::string& importer, const std::string& module,
                                 Names names, int depth);

  std::function<NameIndex&()> index_;
  OutlineCache& outlines_;
  const Strings& changed_paths_;
  std::optional<ImportGraph> changed_;
  std::map<std::string, Tokens> tokens_;
  std::map<std::string, Names> unpacked_;
};

}  // namespace whittle::lang::python
