#include "job/share.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/files.h"
#include "base/unicode.h"

namespace whittle::job {

std::string buildkite_variable(const std::string& name) {
  const std::string value = environment(name.c_str());
  return value.empty() ? environment(("WHITTLE_" + name).c_str()) : value;
}

Shard Shard::of(const std::string& text) {
  const std::string count = buildkite_variable("BUILDKITE_PARALLEL_JOB_COUNT");
  if (text.empty() && count.empty()) return {};
  const std::string both =
      text.empty() ? buildkite_variable("BUILDKITE_PARALLEL_JOB") + "/" + count : text;
  const size_t slash = std::min(both.find('/'), both.size() - 1);
  const int64_t index = parse_int(both.substr(0, slash)).value_or(-1);
  const int64_t jobs = parse_int(both.substr(slash + 1)).value_or(0);
  if (index < 0 || index >= jobs)
    throw InputError(fmt::format("the shard '{}' is not I/N, with I from 0 to N - 1", both));
  return {static_cast<size_t>(index), static_cast<size_t>(jobs)};
}

std::string share_of(const select::Deal& deal, Shard shard) {
  // The pipeline has all its jobs if whittle did not write it. The spare ones then get nothing.
  const bool fits = shard.count == deal.jobs.size() || shard.count == deal.full_jobs;
  std::string own;
  std::string others;
  for (size_t job = 0; fits && job < deal.jobs.size(); ++job)
    (job == shard.index ? own : others) += deal.jobs[job];
  std::string lines =
      fmt::format("share {} {}\n", shard.index, fits ? deal.jobs.size() : shard.count);
  for (const auto& [word, digests] : {std::pair<const char*, const std::string&>{"own", own},
                                      {"others", others},
                                      {"everywhere", deal.everywhere},
                                      {"first", deal.first},
                                      {"last", deal.last},
                                      {"stay", deal.stay}})
    lines += fmt::format("{} {}\n", word, printable(digests));
  return lines;
}

select::Deal without_evidence(select::Deal deal) {
  deal.jobs.assign(deal.full_jobs, "");
  return deal;
}

}  // namespace whittle::job
