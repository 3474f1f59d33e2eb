#pragma once

#include "lang/python/reach.h"

namespace whittle::lang::python {

// Judges the loading that a module's added and removed imports do. The names that they bind are
// followed like any others.
class ImportEdits {
 public:
  ImportEdits(const Reach::Index& index, OutlineCache& after, Reach& reach, const std::string& path)
      : index_(index), after_(after), reach_(reach), path_(path) {}

  void judge(const Entity& entity, bool added);

 private:
  void widen(const Entity& entity, const std::string& why);
  bool is_quiet(const std::string& module);
  bool is_loaded_anyway(const std::string& module);
  void require_module(const Entity& entity, const std::string& module);
  void require_name(const Entity& entity);

  const Reach::Index& index_;
  OutlineCache& after_;
  Reach& reach_;
  const std::string& path_;
  std::optional<std::set<std::string_view>> closure_;
};

}  // namespace whittle::lang::python
