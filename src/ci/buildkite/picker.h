// Lets a person run steps that whittle skipped, from the build's page.
#pragma once

#include "ci/buildkite/jobs.h"

namespace whittle::ci::buildkite {

// An input step, and one that uploads what was picked. None if nothing can be picked. `flags` are
// those of `generate` that lead to the same decision.
std::vector<yaml::Node> picker_steps(const Pipeline& pipeline, const pipeline::StepSet& running,
                                     const Strings& flags, const yaml::Node& plugin);

// A second upload: the picked steps, and what they need that did not run. Throws InputError.
std::string picked_pipeline(const Pipeline& pipeline, const pipeline::StepSet& running,
                            const Strings& keys);

}  // namespace whittle::ci::buildkite
