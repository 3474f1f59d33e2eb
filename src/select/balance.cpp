// The tests of one file share fixtures, and those of one function share the kernels that the first
// of them compiles. Each job that gets some of them pays for that again, which no recorded time
// shows. So files and functions are taken apart only as far as the balance needs.
//
// Files of 50, 30 and 20 s go whole into two jobs. With 80, 10 and 10 s, the first file is dealt by
// its functions, and the others stay whole.
#include "select/balance.h"

#include <algorithm>
#include <numeric>
#include <queue>
#include <unordered_map>

namespace whittle::select {
namespace {

constexpr double kCloseEnough = 1.02;
// With more bundles than this they are small, and trading them gains nothing.
constexpr size_t kMostToTrade = 1000;

struct Bundle {
  uint64_t milliseconds = 0;
  size_t job = 0;
};

struct Bundles {
  std::vector<Bundle> all;
  std::vector<size_t> of;  // by piece
};

// A piece goes with its whole file if that takes at most `limit`, or else with its function.
Bundles bundles_within(const std::vector<Piece>& pieces, uint64_t limit) {
  std::unordered_map<std::string_view, uint64_t> files;
  std::unordered_map<std::string_view, uint64_t> functions;
  for (const Piece& piece : pieces) {
    files[piece.file] += piece.milliseconds;
    functions[piece.function] += piece.milliseconds;
  }
  Bundles bundles;
  std::unordered_map<std::string_view, size_t> indexes;
  for (const Piece& piece : pieces) {
    size_t index = bundles.all.size();
    if (files[piece.file] <= limit) {
      index = indexes.try_emplace(piece.file, index).first->second;
    } else if (functions[piece.function] <= limit) {
      index = indexes.try_emplace(piece.function, index).first->second;
    }
    if (index == bundles.all.size()) bundles.all.emplace_back();
    bundles.all[index].milliseconds += piece.milliseconds;
    bundles.of.push_back(index);
  }
  return bundles;
}

// The longest bundle first, each to the job that has least. Returns the jobs' times.
std::vector<uint64_t> fill(std::vector<Bundle>& bundles, size_t jobs) {
  std::vector<size_t> order(bundles.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t index) { return bundles[index].milliseconds; });
  using Load = std::pair<uint64_t, size_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (size_t job = 0; job < jobs; ++job) lightest.emplace(0, job);
  std::vector<uint64_t> loads(jobs);
  for (const size_t index : order) {
    const size_t job = bundles[index].job = lightest.top().second;
    lightest.pop();
    // Bundles that took no time go round too.
    lightest.emplace(loads[job] += std::max<uint64_t>(bundles[index].milliseconds, 1), job);
  }
  return loads;
}

// Swaps a bundle of the longest job for a shorter one. False if no swap shortens that job.
bool trade(std::vector<Bundle>& bundles, std::vector<uint64_t>& loads) {
  const auto longest = static_cast<size_t>(std::ranges::max_element(loads) - loads.begin());
  uint64_t best = loads[longest];
  Bundle* giving = nullptr;
  Bundle* taking = nullptr;
  for (Bundle& own : bundles) {
    if (own.job != longest) continue;
    for (Bundle& other : bundles) {
      if (other.milliseconds >= own.milliseconds) continue;
      const uint64_t moved = own.milliseconds - other.milliseconds;
      const uint64_t worse = std::max(loads[longest] - moved, loads[other.job] + moved);
      if (worse < best) std::tie(best, giving, taking) = std::tuple(worse, &own, &other);
    }
  }
  if (giving == nullptr) return false;
  loads[longest] -= giving->milliseconds - taking->milliseconds;
  loads[taking->job] += giving->milliseconds - taking->milliseconds;
  std::swap(giving->job, taking->job);
  return true;
}

uint64_t total_of(const std::vector<Piece>& pieces) {
  uint64_t total = 0;
  for (const Piece& piece : pieces) total += piece.milliseconds;
  return total;
}

}  // namespace

uint64_t Balance::longest() const { return std::ranges::max(milliseconds); }

Balance balance(const std::vector<Piece>& pieces, size_t jobs) {
  uint64_t least = (total_of(pieces) + jobs - 1) / jobs;
  for (const Piece& piece : pieces) least = std::max(least, piece.milliseconds);
  const auto goal = static_cast<uint64_t>(static_cast<double>(least) * kCloseEnough);
  Balance best;
  for (uint64_t limit = goal;; limit /= 4) {
    Bundles bundles = bundles_within(pieces, limit);
    Balance found{{}, fill(bundles.all, jobs)};
    for (size_t left = bundles.all.size() <= kMostToTrade ? 4 * jobs : 0; left > 0; --left) {
      if (found.longest() <= goal || !trade(bundles.all, found.milliseconds)) break;
    }
    for (const size_t index : bundles.of) found.job_of.push_back(bundles.all[index].job);
    if (limit == goal || found.longest() < best.longest()) best = std::move(found);
    if (best.longest() <= goal || bundles.all.size() == pieces.size() || limit == 0) return best;
  }
}

Balance balance_within(const std::vector<Piece>& pieces, size_t most, uint64_t limit) {
  for (size_t jobs = std::clamp<size_t>(total_of(pieces) / std::max<uint64_t>(limit, 1), 1, most);;
       ++jobs) {
    Balance found = balance(pieces, jobs);
    if (found.longest() <= limit || jobs == most) return found;
  }
}

}  // namespace whittle::select
