#include "ci/github/shards.h"

#include "base/yaml/write.h"
#include "ci/github/markers.h"

namespace whittle::ci::github {
namespace {

// A step may name an artifact by its shard, and any step itself.
bool reads_shard(const yaml::Node& step) {
  const std::string text = lower(yaml::write(step.without("name")));
  return !is_own_action(step) && action_of(step) != "actions/upload-artifact" &&
         (contains(text, "matrix.shard") || contains(text, "strategy.job-"));
}

}  // namespace

std::vector<std::vector<Json>> shards_by_step(const yaml::Node& job,
                                              const std::optional<std::vector<Json>>& legs) {
  if (job["uses"].present() || !legs ||
      !any(*legs, [](const Json& leg) { return leg.contains(kShardKey); }))
    job.fail(
        "a job with `split` needs its own steps, and a matrix with a list such as `shard: [1, 2, "
        "3]`");
  std::vector<yaml::Node> parts = steps_of(job);
  parts.push_back(job.without("steps").without("strategy").without("concurrency"));
  if (const auto part = std::ranges::find_if(parts, reads_shard); part != parts.end())
    job.fail(
        "with `split`, whittle deals the tests, so every shard must do the same; use matrix.shard "
        "only in the name of a job, a step or an artifact");
  std::vector<std::vector<Json>> steps;
  std::map<Json, size_t> indexes;
  for (const Json& leg : *legs) {
    Json rest = leg;
    rest[kShardKey] = leg.contains(kShardKey);
    const auto [slot, is_new] = indexes.try_emplace(rest, steps.size());
    if (is_new) steps.emplace_back();
    if (has(steps[slot->second], leg)) job.fail("two legs of its matrix are the same shard");
    steps[slot->second].push_back(leg);
  }
  return steps;
}

}  // namespace whittle::ci::github
