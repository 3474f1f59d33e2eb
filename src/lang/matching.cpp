#include "lang/matching.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

namespace whittle::lang {
namespace {

using Match = std::pair<size_t, size_t>;  // indexes before and after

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

Matching match(const std::vector<uint64_t>& before, const std::vector<uint64_t>& after) {
  std::unordered_map<uint64_t, std::deque<size_t>> unmatched;
  for (size_t i = 0; i < before.size(); ++i) unmatched[before[i]].push_back(i);
  std::vector<Match> matches;
  for (size_t i = 0; i < after.size(); ++i) {
    std::deque<size_t>& candidates = unmatched[after[i]];
    if (candidates.empty()) continue;
    matches.emplace_back(candidates.front(), i);
    candidates.pop_front();
  }
  Matching out{longest_in_order(matches), {}, {}};
  std::vector<bool> kept_before(before.size());
  std::vector<bool> kept_after(after.size());
  for (const auto& [a, b] : out.kept) kept_before[a] = kept_after[b] = true;
  for (size_t i = 0; i < before.size(); ++i) {
    if (!kept_before[i]) out.removed.push_back(i);
  }
  for (size_t i = 0; i < after.size(); ++i) {
    if (!kept_after[i]) out.added.push_back(i);
  }
  return out;
}

}  // namespace whittle::lang
