#pragma once

#include "lang/python/impact.h"

namespace whittle::lang::python {

// For single tests: widens if a new import of `importer` may load another library for the first
// time. Returns the repository's modules that it may so load.
Strings load_effect(const Impact::Setting& setting, Impact& impact, const std::string& importer,
                    const Entity& entity);

// Judges the loading that a module's added and removed imports do. The names that they bind are
// followed like any others.
class ImportEdits {
 public:
  ImportEdits(const Impact::Setting& setting, OutlineCache& after, Impact& impact,
              const std::string& path)
      : setting_(setting), index_(setting.index), after_(after), impact_(impact), path_(path) {}

  void judge(const Entity& entity, bool added);

 private:
  void may_raise(const Entity& entity, const std::string& why);
  void judge_failure(const Entity& entity, bool added);
  void judge_new_load(const Entity& entity);
  void judge_lost_load(const Entity& entity);
  bool still_imports(const std::string& module, const std::string& wanted, const Strings& files);
  bool was_used(const Entity& import);
  bool is_quiet(const std::string& module);
  bool is_loaded_anyway(const std::string& module);
  void require_module(const Entity& entity, const std::string& module);
  void require_name(const Entity& entity);

  const Impact::Setting& setting_;
  const Impact::Index& index_;
  OutlineCache& after_;
  Impact& impact_;
  const std::string& path_;
  std::optional<std::set<std::string_view>> closure_;
};

}  // namespace whittle::lang::python
