#pragma once

#include "impact/python_reach.h"

namespace whittle::impact {

// Judges the loading that a module's added and removed imports do. The names that they bind are
// followed like any others.
class ImportEdits {
 public:
  ImportEdits(const PythonReach::Index& index, OutlineCache& after, PythonReach& reach,
              const std::string& path)
      : index_(index), after_(after), reach_(reach), path_(path) {}

  void judge(const source::Entity& entity, bool added);

 private:
  void widen(const source::Entity& entity, const std::string& why);
  bool is_quiet(const std::string& module);
  bool is_loaded_anyway(const std::string& module);
  void require_module(const source::Entity& entity, const std::string& module);
  void require_name(const source::Entity& entity);

  const PythonReach::Index& index_;
  OutlineCache& after_;
  PythonReach& reach_;
  const std::string& path_;
  std::optional<std::set<std::string_view>> closure_;
};

}  // namespace whittle::impact
