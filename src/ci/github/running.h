// What a run of a workflow asks of the decision.
#pragma once

#include "ci/github/workflows.h"
#include "ci/platform.h"

namespace whittle::ci::github {

// The leg that this process runs in; none unless exactly one fits.
std::optional<ThisJob> this_job(const pipeline::Pipeline& pipeline, bool after_map);

// Lines for $GITHUB_OUTPUT, of which `skip` is what the jobs' conditions read.
std::string job_outputs(const pipeline::Pipeline& pipeline, const select::Decision& decision);

}  // namespace whittle::ci::github
