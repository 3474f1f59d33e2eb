#pragma once

#include "base/text.h"

namespace whittle::job {

struct TestOptions {
  bool all = false;
  Strings command;
};

// Runs the tests of the command that the edits since its last run can affect, and records them.
// Returns the command's status. Throws InputError.
int test(const TestOptions& options);

}  // namespace whittle::job
