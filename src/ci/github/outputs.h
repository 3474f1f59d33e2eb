#pragma once

#include <string>

#include "base/json.h"
#include "ci/buildkite/pipeline.h"
#include "ci/buildkite/recording.h"
#include "select/decision.h"

namespace whittle::ci::github {

// `name` as an output may be called.
std::string output_name(std::string name);
std::string output_line(const std::string& name, const OrderedJson& value);

// Lines for $GITHUB_OUTPUT. Every value is JSON on one line. Warns of what the steps ask of
// Buildkite that these cannot carry.
std::string outputs(const buildkite::Pipeline& pipeline, const select::Decision& decision,
                    const std::optional<buildkite::RecordOptions>& record, Warnings& warnings);

}  // namespace whittle::ci::github
