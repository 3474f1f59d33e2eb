// A job with `split` has the key `shard` in its matrix. Legs that differ in nothing else are the
// shards of one step.
#pragma once

#include "base/json.h"
#include "base/yaml/node.h"

namespace whittle::ci::github {

constexpr const char* kShardKey = "shard";

// `legs` are none if only a run can tell them. Throws InputError if the job cannot be split.
std::vector<std::vector<Json>> shards_by_step(const yaml::Node& job,
                                              const std::optional<std::vector<Json>>& legs);

}  // namespace whittle::ci::github
