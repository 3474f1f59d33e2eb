#include "git/history.h"

#include <queue>
#include <tuple>

namespace whittle::git {
namespace {

constexpr unsigned kFromA = 1;
constexpr unsigned kFromB = 2;
constexpr unsigned kCommon = kFromA | kFromB;
constexpr unsigned kBehindBase = 4;

// Paints each side's ancestors, newest first, until all that is left lies behind a common one.
// Equal or skewed dates can leave a base in the result that is an ancestor of another.
Fork paint(const Repository& repository, const std::string& a, const std::string& b) {
  std::map<std::string, unsigned> marks;
  std::priority_queue<std::tuple<int64_t, int64_t, std::string, bool>> queue;
  int64_t arrival = 0;
  size_t open = 0;
  const auto mark = [&](const std::string& id, unsigned colours) {
    const Repository::Commit* commit = repository.commit(id);
    if (commit == nullptr || (marks[id] & colours) == colours) return;
    const bool live = ((marks[id] |= colours) & kBehindBase) == 0;
    open += live ? 1 : 0;
    queue.emplace(commit->time, --arrival, id, live);
  };
  mark(a, kFromA);
  mark(b, kFromB);
  while (open > 0) {
    const auto [time, order, id, live] = queue.top();
    queue.pop();
    open -= live ? 1 : 0;
    const unsigned colours = marks[id] == kCommon ? kCommon | kBehindBase : marks[id];
    for (const std::string& parent : repository.commit(id)->parents) mark(parent, colours);
  }
  Fork fork;
  for (const auto& [id, colours] : marks) {
    if (colours == kCommon) fork.bases.push_back(id);
    if (colours == kFromA || colours == kFromB) ++fork.distance;
  }
  return fork;
}

}  // namespace

Fork find_fork(const Repository& repository, const std::string& a, const std::string& b) {
  Fork fork = paint(repository, a, b);
  const Strings candidates = fork.bases;
  std::erase_if(fork.bases, [&](const std::string& base) {
    for (const std::string& other : candidates) {
      if (other != base && has(paint(repository, base, other).bases, base)) return true;
    }
    return false;
  });
  return fork;
}

}  // namespace whittle::git
