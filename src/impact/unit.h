#pragma once

#include "evidence/kernel_map.h"
#include "impact/outline_cache.h"
#include "source/edits.h"

namespace whittle::impact {

// The files of one translation unit.
using Unit = std::vector<const IndexedOutline*>;

// What only the whole unit, or its object, can tell of a declaration.
class UnitQueries {
 public:
  UnitQueries(const Unit& unit, const evidence::KernelMap& map,
              const evidence::KernelMap::Object& object)
      : unit_(unit), map_(map), object_(object) {}

  std::vector<const source::Entity*> definitions_of(std::string_view name) const;
  // Sees through a macro such as `#define DEVICE_INLINE __device__ __forceinline__`.
  source::Entity::Role role_of(const source::Entity& entity) const;
  // A kernel's name is often a variable's too, so a mere mention is not enough.
  bool may_launch_on_device(const source::Entity& entity, std::string_view name) const;
  // True if the function, a prototype of it, or a macro in either has one of these words.
  bool is_declared_with(const source::Entity& entity, std::string_view words) const;
  // A shared library links with a symbol that nothing defines, and then fails to load.
  bool may_leave_undefined(const source::Edit& edit) const;
  // True for a host constant that other objects may read.
  bool is_exported(const source::Entity& constant) const;

 protected:
  const Unit& unit_;
  const evidence::KernelMap& map_;
  const evidence::KernelMap::Object& object_;
};

}  // namespace whittle::impact
