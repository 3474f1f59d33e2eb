#pragma once

#include "base/text.h"

namespace whittle::job {

// Runs the mutation audit, a Python program that this one carries. `words` follow `whittle audit`.
// Returns its exit status. Throws InputError.
int audit(const Strings& words);

}  // namespace whittle::job
