#include "lang/cpp/outline.h"

#include "lang/matching.h"

namespace whittle::lang::cpp {
namespace {

bool may_paste(const Entity& entity, std::string_view name) {
  return any(entity.pasted, [name](const Names& pieces) {
    return std::all_of(pieces.begin(), pieces.end(),
                       [name](auto piece) { return contains(name, piece); });
  });
}

std::vector<uint64_t> identities(const Outline& outline) {
  std::vector<uint64_t> all;
  for (const Entity& entity : outline.entities) {
    uint64_t& hash = all.emplace_back(entity.head.hash);
    for (const Names* names : {&entity.scope, &entity.owners}) {
      for (const std::string_view name : *names) hash = stable_hash(name, hash);
    }
  }
  return all;
}

}  // namespace

Outline IndexedOutline::parse(std::string_view path, std::string text) {
  if (is_cpp(path)) return outline_with(outliner, std::move(text));
  return {std::make_shared<const std::string>(std::move(text)),
          "whittle cannot parse its language"};
}

IndexedOutline::IndexedOutline(Outline parsed) : Indexed(std::move(parsed)) {
  for (const Entity& entity : outline.entities) {
    if (entity.initialises) initialising.push_back(&entity);
    if (entity.role == Entity::Role::Macro) macros.push_back(&entity);
  }
}

const std::vector<IndexedOutline::Use>& IndexedOutline::uses_of(std::string_view name) const {
  const auto [found, inserted] = uses_.try_emplace(std::string(name));
  if (!inserted) return found->second;
  Budget::spend(outline.text ? outline.text->size() / 2 : 0);
  for (const Entity& entity : outline.entities) {
    // An overload does not use its namesakes, but an `extern` variable stands for its definition.
    const bool own = entity.name() == name && entity.role != Entity::Role::Variable;
    const auto in_head = std::count(entity.head.words.begin(), entity.head.words.end(), name);
    if (in_head > (own ? 1 : 0)) {
      found->second.push_back({&entity, true});
    } else if (has(entity.body.words, name) || may_paste(entity, name)) {
      found->second.push_back({&entity, false});
    }
  }
  return found->second;
}

std::vector<Edit> edits_between(const Outline& before, const Outline& after) {
  const Matching matching = match(identities(before), identities(after));
  std::vector<Edit> edits;
  for (const auto& [a, b] : matching.kept) {
    if (before.entities[a].body.hash == after.entities[b].body.hash) continue;
    edits.push_back({Edit::Kind::Body, &before.entities[a]});
    edits.push_back({Edit::Kind::Body, &after.entities[b]});
  }
  for (const size_t i : matching.removed)
    edits.push_back({Edit::Kind::Removed, &before.entities[i]});
  for (const size_t i : matching.added) edits.push_back({Edit::Kind::Added, &after.entities[i]});
  return edits;
}

std::vector<const Entity*> moved_between(const Outline& before, const Outline& after) {
  std::vector<const Entity*> moved;
  for (const auto& [a, b] : match(identities(before), identities(after)).kept) {
    const Entity& entity = before.entities[a];
    if (entity.role != Entity::Role::Macro && entity.body.hash == after.entities[b].body.hash &&
        entity.lines != after.entities[b].lines)
      moved.push_back(&entity);
  }
  return moved;
}

}  // namespace whittle::lang::cpp
