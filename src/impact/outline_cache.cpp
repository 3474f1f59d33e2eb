#include "impact/outline_cache.h"

#include <algorithm>
#include <atomic>

#include "base/budget.h"
#include "base/parallel.h"
#include "source/language.h"

namespace whittle::impact {
namespace {

// Many small declarations take far more room than their text.
size_t weight_of(const source::Outline& outline) {
  return std::max(outline.text ? outline.text->size() : 0, outline.entities.size() * 200);
}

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
  Budget::spend(outline.text ? outline.text->size() / 2 : 0);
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
  Budget::spend(30 + 100 * found.size());
  return found;
}

source::Outline outline_of(const Tree& tree, const std::string& path) {
  try {
    if (auto text = tree.read(path, limits::kSourceBytes))
      return source::outline_of(source::language_of(path), std::move(*text));
  } catch (const TooLarge& error) {
    return {nullptr, error.what(), {}};
  }
  return {nullptr, "the commit or this clone lacks its content", {}};
}

const IndexedOutline& OutlineCache::get(const std::string& path) {
  const auto found = outlines_.find(path);
  if (found != outlines_.end()) return found->second;
  auto ready = prepared_.extract(path);
  source::Outline outline =
      outlined_ >= limits::kOutlinedBytes
          ? source::Outline{nullptr, beyond("the source to outline", limits::kOutlinedBytes), {}}
      : ready ? std::move(ready.mapped())
              : outline_of(tree_, path);
  outlined_ += weight_of(outline);
  return outlines_.emplace(path, std::move(outline)).first->second;
}

void OutlineCache::prepare(const Strings& paths) {
  Strings wanted;
  for (const std::string& path : paths) {
    if (!outlines_.contains(path) && !prepared_.contains(path)) wanted.push_back(path);
  }
  std::vector<std::optional<source::Outline>> made(wanted.size());
  std::atomic<size_t> weight = outlined_;
  parallel_for(wanted.size(), [&](size_t i) {
    if (weight < limits::kOutlinedBytes / 2)
      weight += weight_of(made[i].emplace(outline_of(tree_, wanted[i])));
  });
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (made[i]) prepared_.emplace(wanted[i], std::move(*made[i]));
  }
}

bool OutlineCache::may_hold(const std::string& path, std::string_view word) const {
  if (!tree_.exists(path)) return false;
  const auto found = outlines_.find(path);
  if (found != outlines_.end())
    return !found->second.outline.text || contains(*found->second.outline.text, word);
  try {
    const auto text = tree_.read(path, limits::kSourceBytes);
    Budget::spend(text ? 10 * text->size() : 0);
    return !text || contains(*text, word);
  } catch (const TooLarge&) {
    return true;
  }
}

}  // namespace whittle::impact
