#pragma once

#include <set>
#include <unordered_map>

#include "evidence/build_map.h"
#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {

// The files of one translation unit.
using Unit = std::vector<const IndexedOutline*>;

// What only the whole unit, or its object, can tell of a declaration.
class UnitQueries {
 public:
  UnitQueries(const Unit& unit, const evidence::BuildMap& map,
              const evidence::BuildMap::Object& object)
      : unit_(unit), map_(map), object_(object) {}

  std::vector<const Entity*> definitions_of(std::string_view name) const;
  // These words, and those of every macro that they lead to. The macros go to `macros`.
  std::set<std::string_view> expand(Names words,
                                    std::vector<const Entity*>* macros = nullptr) const;
  // Sees through a macro such as `#define DEVICE_INLINE __device__ __forceinline__`.
  Entity::Role role_of(const Entity& entity) const;
  // A kernel's name is often a variable's too, so a mere mention is not enough.
  bool may_launch_on_device(const Entity& entity, std::string_view name) const;
  // True if the function, a prototype of it, or a macro in either has one of these words.
  bool is_declared_with(const Entity& entity, std::string_view words) const;
  // A shared library links with a symbol that nothing defines, and then fails to load.
  bool may_leave_undefined(const Edit& edit) const;
  // True for a host constant that other objects may read.
  bool is_exported(const Entity& constant) const;
  // On either side, it can put something in the binary that works without a call, or be called
  // without an entry.
  bool acts_unentered(const Entity& function) const;
  // True if a header from outside the repository may read the macro.
  bool may_configure(const Entity& macro) const;
  // The macros of those headers that give their user its line, and are no checks.
  Names outside_line_macros() const;
  // The names whose use can add code that runs at load, as a self-registering template's does.
  std::set<std::string_view> initialising() const;

 protected:
  const Unit& unit_;
  const evidence::BuildMap& map_;
  const evidence::BuildMap::Object& object_;

 private:
  bool includes_outside() const;

  mutable std::optional<std::unordered_multimap<std::string_view, const Entity*>> macros_;
  mutable std::optional<bool> includes_outside_;
};

}  // namespace whittle::lang::cpp
