#pragma once

#include <optional>

#include "ci/buildkite/pipeline.h"
#include "ci/buildkite/recording.h"
#include "ci/buildkite/written.h"
#include "select/decision.h"

namespace whittle::ci::buildkite {

// The pipeline as a CI system runs it: each batch is one step, and recorded commands are wrapped.
struct Jobs {
  Pipeline pipeline;  // a batch takes the place of its first step; its items omit the rest
  pipeline::StepSet running;
  std::vector<Strings> members;  // the keys of the steps that each runs
};

// Only batches are recorded here. Their `options.record` is then off.
Jobs jobs_of(const Pipeline& pipeline, const pipeline::StepSet& running,
             const std::optional<RecordOptions>& record);

pipeline::StepSet running_steps(const select::Decision& decision);

}  // namespace whittle::ci::buildkite
