#pragma once

#include "job/run.h"

namespace whittle::job {

// Also leaves out the tests that passed in this job's earlier attempts at the same commit, whose
// recordings are below `options.plan.passed`. Throws.
void leave_out_passed(const RunOptions& options, const std::string& key,
                      StepInstruction& instruction);

}  // namespace whittle::job
