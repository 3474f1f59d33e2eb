#pragma once

#include "ci/buildkite/pipeline.h"
#include "config/config.h"

namespace whittle::ci::buildkite {

// Works out what a recording of the step would miss: its plugins, commands beside the recorder's,
// what it does only in a pull request, and the systems that it asks for. `root` is the pipeline's.
void find_unseen(Step& step, const yaml::Node& root, const config::Config& config);

}  // namespace whittle::ci::buildkite
