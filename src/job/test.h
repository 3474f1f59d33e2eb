#pragma once

#include "base/text.h"
#include "plan/plan.h"

namespace whittle::job {

struct TestOptions {
  bool all = false;
  Strings command;
};

// Runs the tests of the command that the edits since its last run can affect, and records them.
// Returns the command's status. Throws InputError.
int test(const TestOptions& options);

// If the repository has no config or pipeline, points `options` at what the last `test` or `try`
// recorded, and at the edits since.
void fall_back_on_last_command(plan::PlanOptions& options);

}  // namespace whittle::job
