#pragma once

#include "lang/python/reach.h"

namespace whittle::lang::python {

// For single tests: widens if a new import of `importer` may load another library for the first
// time. Returns the repository's modules that it may so load.
Strings load_effect(const Reach::Setting& setting, Reach& reach, const std::string& importer,
                    const Entity& entity);

// Judges the loading that a module's added and removed imports do. The names that they bind are
// followed like any others.
class ImportEdits {
 public:
  ImportEdits(const Reach::Setting& setting, OutlineCache& after, Reach& reach,
              const std::string& path)
      : setting_(setting), index_(setting.index), after_(after), reach_(reach), path_(path) {}

  void judge(const Entity& entity, bool added);

 private:
  void may_raise(const Entity& entity, const std::string& why);
  void judge_failure(const Entity& entity, bool added);
  void judge_new_load(const Entity& entity);
  void judge_lost_load(const Entity& entity);
  bool still_imports(const std::string& module, const std::string& wanted, const Strings& files);
  bool is_quiet(const std::string& module);
  bool is_loaded_anyway(const std::string& module);
  void require_module(const Entity& entity, const std::string& module);
  void require_name(const Entity& entity);

  const Reach::Setting& setting_;
  const Reach::Index& index_;
  OutlineCache& after_;
  Reach& reach_;
  const std::string& path_;
  std::optional<std::set<std::string_view>> closure_;
};

}  // namespace whittle::lang::python
