#pragma once

#include "ci/platform.h"

namespace whittle::cli {

// The platform that stdout is bound for, even if the flags do not parse; null if there is none.
const ci::Platform* platform_fed(const Strings& words);

// Reads the command line, runs its command, and returns the exit status. Throws InputError.
int dispatch(int argc, char** argv);

}  // namespace whittle::cli
