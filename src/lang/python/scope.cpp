#include "lang/python/scope.h"

#include <algorithm>

#include "base/text.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

using Role = Entity::Role;

bool has_bare(const std::vector<Mention>& mentions, std::string_view name) {
  return any(mentions,
             [name](const Mention& mention) { return !mention.attribute && mention.name == name; });
}

// The line by which the name is surely bound in the module, or else in the class `owners`.
std::optional<int> bound_by(const IndexedOutline& module, std::string_view name,
                            const Names& owners = {}) {
  std::optional<int> line;
  for (const Entity* entity : module.definitions_of(name)) {
    if (!entity->conditional && (entity->owners.empty() || entity->owners == owners))
      line = std::min(entity->last_line, line.value_or(entity->last_line));
  }
  const auto& all = module.outline.entities;
  const bool deleted = line && any(all, [name](const Entity& entity) {
                         return entity.statement.deletes && has_bare(entity.head.mentions, name);
                       });
  return deleted ? std::nullopt : line;
}

// The statements before the name's first binding that may run other code.
std::vector<uint64_t> effects_before(const IndexedOutline& module, std::string_view name) {
  std::vector<uint64_t> effects;
  for (const Entity& entity : module.outline.entities) {
    if (entity.owners.empty() && !entity.conditional && has(entity.names, name)) break;
    // A statement that mentions the name counts too, since it would fail before the binding.
    if (entity.role == Role::Import || entity.role == Role::Opaque ||
        has_bare(entity.head.mentions, name) || has_bare(entity.annotations, name))
      effects.push_back(entity.head.hash);
  }
  return effects;
}

}  // namespace

bool always_binds(const IndexedOutline& module, std::string_view name) {
  return bound_by(module, name).has_value();
}

bool moved(const IndexedOutline& before, const IndexedOutline& after, std::string_view name) {
  const std::vector<uint64_t> was = effects_before(before, name);
  const std::vector<uint64_t> is = effects_before(after, name);
  const auto& old_entities = before.outline.entities;
  // A new statement is judged as an edit of its own.
  return any(is, [&](uint64_t hash) {
    return !has(was, hash) &&
           any(old_entities, [hash](auto& entity) { return entity.head.hash == hash; });
  });
}

bool resolves(const IndexedOutline& before, const IndexedOutline& after, const Entity& entity) {
  for (const auto* mentions : {&entity.head.mentions, &entity.annotations}) {
    for (const Mention& mention : *mentions) {
      if (mention.attribute) continue;
      const auto line = bound_by(after, mention.name, entity.owners);
      if (!(line && *line < entity.first_line) && !is_python_builtin(mention.name)) return false;
    }
  }
  const auto& old_entities = before.outline.entities;
  return std::all_of(entity.terms.begin(), entity.terms.end(), [&](uint64_t term) {
    const auto& own = after.outline.entities;
    return any(own,
               [term](const Entity& other) {
                 return other.role == Role::Class && other.owners.empty() &&
                        united_term(other.name()) == term;
               }) ||
           any(old_entities, [term](const Entity& other) {
             return !other.conditional && has(other.terms, term);
           });
  });
}

bool precedes_set_up(const IndexedOutline& module, const Entity& entity) {
  bool set_up = false;
  for (const Entity& other : module.outline.entities) {
    if (other.first_line <= entity.first_line) continue;
    if (set_up && other.role == Role::Import && !other.conditional) return true;
    set_up = set_up || (other.role == Role::Opaque && other.owners.empty());
  }
  return false;
}

std::optional<Names> exports_of(const IndexedOutline& module) {
  std::optional<Names> names;
  for (const Entity& entity : module.outline.entities) {
    const bool plain = entity.statement.lists_exports && entity.inert && !entity.conditional;
    if (!plain && (entity.statement.lists_exports || has_bare(entity.head.mentions, "__all__")))
      return std::nullopt;
    if (!plain) continue;
    // The first must assign it, and the others add to it.
    if (names.has_value() != entity.statement.augments) return std::nullopt;
    if (!names) names.emplace();
    names->insert(names->end(), entity.statement.exports.begin(), entity.statement.exports.end());
  }
  return names;
}

bool is_exported(const IndexedOutline& module, std::string_view name) {
  const auto names = exports_of(module);
  return names ? has(*names, name) : !module.definitions_of("__all__").empty();
}

bool mentions_global(const Outline& module, std::string_view name) {
  return any(module.entities, [name](const Entity& entity) {
    return has_bare(entity.head.mentions, name) || has_bare(entity.body.mentions, name);
  });
}

std::vector<const Entity*> classes_around(const IndexedOutline& module, const Entity& member) {
  std::vector<const Entity*> classes;
  for (const std::string_view owner : member.owners) {
    for (const Entity* entity : module.definitions_of(owner)) {
      if (entity->role == Role::Class) classes.push_back(entity);
    }
  }
  return classes;
}

bool class_body_uses(const IndexedOutline& module, const Entity& member, bool fields) {
  const auto& all = module.outline.entities;
  return any(all, [&](const Entity& other) {
    if (other.owners != member.owners || &other == &member) return false;
    const bool field = other.role == Role::Constant || other.role == Role::Opaque;
    return has(other.names, "__slots__") || has_bare(other.head.mentions, member.name()) ||
           has_bare(other.annotations, member.name()) ||
           (fields && field &&
            (has(other.names, member.name()) || other.statement.declares == member.name()));
  });
}

}  // namespace whittle::lang::python
