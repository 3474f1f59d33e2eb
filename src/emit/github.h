#pragma once

#include <string>

#include "emit/recording.h"
#include "pipeline/pipeline.h"
#include "select/decision.h"

namespace whittle::emit {

// Lines for $GITHUB_OUTPUT. Every value is JSON on one line.
std::string github(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                   const std::optional<RecordOptions>& record, Warnings& warnings);

// What the pipeline asks of Buildkite that these outputs cannot carry.
Warnings lost_on_github(const pipeline::Pipeline& pipeline);

}  // namespace whittle::emit
