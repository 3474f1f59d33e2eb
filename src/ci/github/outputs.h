#pragma once

#include <string>

#include "ci/buildkite/pipeline.h"
#include "ci/buildkite/recording.h"
#include "select/decision.h"

namespace whittle::ci::github {

// Lines for $GITHUB_OUTPUT. Every value is JSON on one line. Warns of what the steps ask of
// Buildkite that these cannot carry.
std::string outputs(const buildkite::Pipeline& pipeline, const select::Decision& decision,
                    const std::optional<buildkite::RecordOptions>& record, Warnings& warnings);

}  // namespace whittle::ci::github
