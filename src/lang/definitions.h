#pragma once

#include "lang/language.h"
#include "lang/outline.h"

namespace whittle::lang {

// For Language::definitions. Takes the entities that `counts`.
template <class Entity, class Test>
Definitions definitions_in(const BasicOutline<Entity>& outline, const Test& counts) {
  Definitions all;
  for (const Entity& entity : outline.entities) {
    if (!counts(entity)) continue;
    std::string owners;
    for (const std::string_view owner : entity.owners) owners.append(owner).append(".");
    for (const std::string_view name : entity.names)
      all[owners + std::string(name)] += combine(entity.head.hash, entity.body.hash);
  }
  return all;
}

}  // namespace whittle::lang
