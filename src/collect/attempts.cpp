#include "collect/attempts.h"

#include <fmt/core.h>

#include <algorithm>

namespace whittle::collect {

void Attempts::add(const RecordingFile& file) {
  Attempt& attempt = jobs_[{file.shard, file.shards, file.job}][file.attempt];
  ++attempt.files;
  attempt.milliseconds += static_cast<uint64_t>(file.milliseconds);
  attempt.failed = attempt.failed || !file.passed;
  systems_.insert(file.system);
}

bool Attempts::failed() const {
  return any(jobs_, [](const auto& job) {
    const Attempt& last = job.second.rbegin()->second;
    return last.failed || any(job.second, [&](const auto& earlier) {
             return earlier.second.failed && earlier.second.files > last.files;
           });
  });
}

std::string Attempts::conclude(size_t expected, evidence::Recording& recording) const {
  std::set<std::pair<int64_t, int64_t>> shards;
  for (const auto& [job, attempts] : jobs_) {
    shards.emplace(std::get<0>(job), std::get<1>(job));
    expected = std::max(expected, static_cast<size_t>(std::get<1>(job)));
    recording.flaky =
        recording.flaky || (!attempts.rbegin()->second.failed &&
                            any(attempts, [](auto& each) { return each.second.failed; }));
    recording.milliseconds += attempts.rbegin()->second.milliseconds;
  }
  recording.systems = {systems_.begin(), systems_.end()};
  // The jobs of a matrix share one shard number and differ by name.
  const bool sharded = any(shards, [](auto& shard) { return shard.second > 1; });
  std::erase_if(shards, [&](auto& shard) { return static_cast<size_t>(shard.second) != expected; });
  const size_t reported = sharded ? shards.size() : jobs_.size();
  return reported < expected
             ? fmt::format("only {} of its {} left a recording", reported, counted(expected, "job"))
             : "";
}

}  // namespace whittle::collect
