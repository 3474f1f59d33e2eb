#include "source/edits.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/text.h"

namespace whittle::source {
namespace {

using Match = std::pair<size_t, size_t>;  // indexes before and after

uint64_t identity(const Entity& entity) {
  uint64_t hash = entity.head.hash;
  for (const Names* names : {&entity.scope, &entity.owners}) {
    for (const std::string_view name : *names) hash = stable_hash(name, hash);
  }
  return hash;
}

// The most matches that are in the same order on both sides.
std::vector<Match> longest_in_order(const std::vector<Match>& matches) {
  std::vector<size_t> tails;
  std::vector<size_t> previous(matches.size());
  for (size_t i = 0; i < matches.size(); ++i) {
    const auto place = std::partition_point(tails.begin(), tails.end(), [&](size_t tail) {
      return matches[tail].first < matches[i].first;
    });
    previous[i] = place == tails.begin() ? i : *(place - 1);
    if (place == tails.end()) {
      tails.push_back(i);
    } else {
      *place = i;
    }
  }
  std::vector<Match> kept;
  for (size_t at = tails.empty() ? 0 : tails.back(); kept.size() < tails.size(); at = previous[at])
    kept.push_back(matches[at]);
  return kept;
}

}  // namespace

std::vector<Edit> edits_between(const Outline& before, const Outline& after) {
  std::unordered_map<uint64_t, std::deque<size_t>> unmatched;
  for (size_t i = 0; i < before.entities.size(); ++i)
    unmatched[identity(before.entities[i])].push_back(i);
  std::vector<Match> matches;
  for (size_t i = 0; i < after.entities.size(); ++i) {
    std::deque<size_t>& candidates = unmatched[identity(after.entities[i])];
    if (candidates.empty()) continue;
    matches.emplace_back(candidates.front(), i);
    candidates.pop_front();
  }

  std::vector<Edit> edits;
  std::vector<bool> kept_before(before.entities.size());
  std::vector<bool> kept_after(after.entities.size());
  for (const auto& [a, b] : longest_in_order(matches)) {
    kept_before[a] = kept_after[b] = true;
    const PythonTraits& was = before.entities[a].python;
    const PythonTraits& is = after.entities[b].python;
    if (was.signature != is.signature || was.generator != is.generator)
      edits.push_back({Edit::Kind::Signature, &after.entities[b], &before.entities[a]});
    if (was.docstring != is.docstring) edits.push_back({Edit::Kind::Docstring, &after.entities[b]});
    if (before.entities[a].body.hash == after.entities[b].body.hash) continue;
    edits.push_back({Edit::Kind::Body, &before.entities[a]});
    edits.push_back({Edit::Kind::Body, &after.entities[b]});
  }
  for (size_t i = 0; i < kept_before.size(); ++i) {
    if (!kept_before[i]) edits.push_back({Edit::Kind::Removed, &before.entities[i]});
  }
  for (size_t i = 0; i < kept_after.size(); ++i) {
    if (!kept_after[i]) edits.push_back({Edit::Kind::Added, &after.entities[i]});
  }
  return edits;
}

}  // namespace whittle::source
