#pragma once

#include <optional>

#include "emit/recording.h"
#include "pipeline/pipeline.h"
#include "pipeline/written.h"
#include "select/decision.h"

namespace whittle::emit {

using pipeline::dependencies_of;
using pipeline::is_barrier;
using pipeline::key_in;
using pipeline::with_key;

// The pipeline as a CI system runs it: each batch is one step, and recorded commands are wrapped.
struct Jobs {
  pipeline::Pipeline
      pipeline;  // a batch takes the place of its first step; its items omit the rest
  Bitmap running;
  std::vector<Strings> members;  // the keys of the steps that each runs
};

// Only batches are recorded here. Their `options.record` is then off.
Jobs jobs_of(const pipeline::Pipeline& pipeline, const Bitmap& running,
             const std::optional<RecordOptions>& record);

Bitmap running_steps(const select::Decision& decision);

}  // namespace whittle::emit
