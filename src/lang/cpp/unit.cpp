#include "lang/cpp/unit.h"

#include <algorithm>
#include <set>

#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {

using Role = Entity::Role;

std::vector<const Entity*> UnitQueries::definitions_of(std::string_view name) const {
  std::vector<const Entity*> all;
  for (const IndexedOutline* file : unit_) {
    for (const Entity* entity : file->definitions_of(name)) all.push_back(entity);
  }
  return all;
}

Role UnitQueries::role_of(const Entity& entity) const {
  if (entity.role != Role::HostFunction && entity.role != Role::SharedFunction) return entity.role;
  Role role = entity.role;
  for (const std::string_view word : entity.specifiers) {
    size_t macros = 0;
    size_t device_only = 0;
    for (const Entity* macro : definitions_of(word)) {
      if (macro->role != Role::Macro) continue;
      ++macros;
      const Names& words = macro->head.words;
      role = Role::SharedFunction;
      if (has(words, "__device__") && !has(words, "__host__")) ++device_only;
    }
    if (macros > 0 && macros == device_only && !has(entity.specifiers, "__host__"))
      return Role::DeviceFunction;
  }
  return role;
}

bool UnitQueries::may_launch_on_device(const Entity& entity, std::string_view name) const {
  if (entity.role != Role::Kernel && role_of(entity) != Role::DeviceFunction) return false;
  const auto launches = [&](std::string_view word) {
    const auto all = definitions_of(word);
    return any(all, [&](auto* macro) {
      return macro->role == Role::Macro && (macro->launches || word == name);
    });
  };
  return entity.launches || any(entity.body.words, launches);
}

bool UnitQueries::is_declared_with(const Entity& entity, std::string_view words) const {
  const auto holds = [words](const Entity* other) {
    return any(other->head.words, [words](auto word) { return is_one_of(word, words); });
  };
  for (const Entity* namesake : definitions_of(entity.name())) {
    if (holds(namesake)) return true;
    for (const std::string_view word : namesake->head.words) {
      for (const Entity* macro : looks_like_macro(word) || word.starts_with('_')
                                     ? definitions_of(word)
                                     : std::vector<const Entity*>()) {
        if (macro->role == Role::Macro && holds(macro)) return true;
      }
    }
  }
  return false;
}

bool UnitQueries::may_leave_undefined(const Edit& edit) const {
  const Entity& entity = *edit.entity;
  if (!object_.instrumented ||
      (entity.role != Role::HostFunction && entity.role != Role::SharedFunction))
    return false;
  const auto declared = [&](std::string_view name, bool defined_too) {
    const auto all = definitions_of(name);
    const auto prototypes = std::count_if(
        all.begin(), all.end(), [](auto* e) { return e->role == Role::Prototype && e->linked; });
    return prototypes > 0 && (defined_too || static_cast<size_t>(prototypes) == all.size());
  };
  if (edit.kind == Edit::Kind::Removed)
    return entity.linked && (!entity.owners.empty() || declared(entity.name(), true));
  // The other side of the file has the words that were there before.
  const auto sides = definitions_of(entity.name());
  return any(entity.body.words, [&](std::string_view word) {
    const bool fresh =
        edit.kind == Edit::Kind::Added || any(sides, [&](auto* other) {
          return other->head.hash == entity.head.hash && !has(other->body.words, word);
        });
    return fresh && declared(word, false) &&
           !any(map_.objects, [&](auto& other) { return is_one_of(word, other.host_names); });
  });
}

bool UnitQueries::acts_unentered(const Entity& function) const {
  Names pending;
  for (const Entity* side : definitions_of(function.name()))
    pending.insert(pending.end(), side->body.words.begin(), side->body.words.end());
  std::set<std::string_view> seen;
  while (!pending.empty()) {
    const std::string_view word = pending.back();
    pending.pop_back();
    if (is_one_of(word, "__section__ asm __asm __asm__ __used__ __constructor__")) return true;
    if (!seen.insert(word).second || !(looks_like_macro(word) || word.starts_with('_'))) continue;
    for (const Entity* macro : definitions_of(word)) {
      if (macro->role == Role::Macro)
        pending.insert(pending.end(), macro->head.words.begin(), macro->head.words.end());
    }
  }
  return (seen.contains("__attribute__") || seen.contains("__attribute") || seen.contains("gnu")) &&
         (seen.contains("section") || seen.contains("used") || seen.contains("constructor"));
}

bool UnitQueries::is_exported(const Entity& constant) const {
  const Names& words = constant.head.words;
  if (!constant.linked || has(words, "__device__") || has(words, "__constant__") ||
      has(words, "__shared__"))
    return false;
  const auto all = definitions_of(constant.name());
  return constant.exported || object_.source.ends_with(".c") ||
         any(all, [](auto* other) { return has(other->head.words, "extern"); });
}

}  // namespace whittle::lang::cpp
