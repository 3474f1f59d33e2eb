// Lets a person run steps that whittle skipped, from the build's page.
#pragma once

#include "emit/jobs.h"

namespace whittle::emit {

// An input step, and one that uploads what was picked. None if nothing can be picked. `flags` are
// those of `generate` that lead to the same decision.
std::vector<yaml::Node> picker_steps(const pipeline::Pipeline& pipeline, const Bitmap& running,
                                     const Strings& flags, const yaml::Node& plugin);

// A second upload: the picked steps, and what they need that did not run. Throws InputError.
std::string picked_pipeline(const pipeline::Pipeline& pipeline, const Bitmap& running,
                            const Strings& keys);

}  // namespace whittle::emit
