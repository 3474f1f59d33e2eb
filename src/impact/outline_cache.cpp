#include "impact/outline_cache.h"

#include <algorithm>

#include "source/language.h"

namespace whittle::impact {
namespace {

bool may_paste(const source::Entity& entity, std::string_view name) {
  return std::any_of(entity.pasted.begin(), entity.pasted.end(),
                     [name](const source::Names& pieces) {
                       return std::all_of(pieces.begin(), pieces.end(),
                                          [name](auto piece) { return contains(name, piece); });
                     });
}

}  // namespace

IndexedOutline::IndexedOutline(source::Outline parsed) : outline(std::move(parsed)) {
  for (const source::Entity& entity : outline.entities) {
    for (const std::string_view name : entity.names) definitions_.emplace(name, &entity);
    if (entity.initialises)
      initialising.push_back(entity.owners.empty() ? entity.name() : entity.owners.back());
  }
}

const std::vector<IndexedOutline::Use>& IndexedOutline::uses_of(std::string_view name) const {
  const auto [found, fresh] = uses_.try_emplace(std::string(name));
  if (!fresh) return found->second;
  for (const source::Entity& entity : outline.entities) {
    // An overload does not use its namesakes, but an `extern` variable stands for its definition.
    const bool own = entity.name() == name && entity.role != source::Entity::Role::Variable;
    const auto in_head = std::count(entity.head.words.begin(), entity.head.words.end(), name);
    if (in_head > (own ? 1 : 0)) {
      found->second.push_back({&entity, true});
    } else if (has(entity.body.words, name) || may_paste(entity, name)) {
      found->second.push_back({&entity, false});
    }
  }
  return found->second;
}

std::vector<const source::Entity*> IndexedOutline::definitions_of(std::string_view name) const {
  std::vector<const source::Entity*> found;
  const auto [first, last] = definitions_.equal_range(name);
  for (auto entry = first; entry != last; ++entry) found.push_back(entry->second);
  return found;
}

source::Outline outline_of(const Tree& tree, const std::string& path) {
  if (auto text = tree.read(path))
    return source::outline_of(source::language_of(path), std::move(*text));
  return {nullptr, "the commit or this clone lacks its content", {}};
}

const IndexedOutline& OutlineCache::get(const std::string& path) {
  const auto found = outlines_.find(path);
  return found != outlines_.end() ? found->second
                                  : outlines_.emplace(path, outline_of(tree_, path)).first->second;
}

bool OutlineCache::may_hold(const std::string& path, std::string_view word) const {
  if (!tree_.exists(path)) return false;
  const auto found = outlines_.find(path);
  if (found != outlines_.end())
    return !found->second.outline.text || contains(*found->second.outline.text, word);
  const auto text = tree_.read(path);
  return !text || contains(*text, word);
}

}  // namespace whittle::impact
