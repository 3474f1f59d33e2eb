// Holds back the steps that follow a mapped build, so that they can be decided by what it made.
#pragma once

#include "ci/buildkite/recording.h"
#include "select/decision.h"

namespace whittle::ci::buildkite {

// Those that a running step with a usable recording comes after.
pipeline::StepSet followed_steps(const pipeline::Pipeline& pipeline,
                                 const select::Decision& decision);
// Makes such a step upload its map, and returns its key; "" if it has no `map`.
std::string map_build(Step& step, const RecordOptions& options);

struct Parts {
  std::vector<yaml::Node> first;
  std::vector<yaml::Node> later;
  Strings builds{};  // those of the first part
};

// None if the steps cannot be parted without a change of their order.
std::optional<Parts> part_after(const Strings& builds, const std::vector<yaml::Node>& steps);

// The step that decides the later part, and uploads it.
yaml::Node deciding_step(const Strings& builds, const Strings& flags, const yaml::Node& plugin);

}  // namespace whittle::ci::buildkite
