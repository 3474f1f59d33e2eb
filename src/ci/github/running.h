// What a run of a workflow asks of the decision.
#pragma once

#include "ci/github/workflows.h"
#include "ci/platform.h"

namespace whittle::ci::github {

// The leg that this process runs in; none unless exactly one fits.
std::optional<ThisJob> this_job(const pipeline::Pipeline& pipeline, bool after_map);

// Lines for $GITHUB_OUTPUT, of which `skip` is what the jobs' conditions read.
std::string job_outputs(const pipeline::Pipeline& pipeline, const select::Decision& decision);

// A running job knows only its id, its matrix and what its action is told. These are the steps that
// `step` then fits.
std::vector<size_t> mistakable_for(const pipeline::Pipeline& pipeline, size_t step);
// The one as which such a job counts. Where only a run can tell the legs, each has a recording by
// its matrix and inputs, so the caller that follows all the others can stand for them.
std::optional<size_t> stand_in_among(const pipeline::Pipeline& pipeline,
                                     const std::vector<size_t>& fitting);

}  // namespace whittle::ci::github
