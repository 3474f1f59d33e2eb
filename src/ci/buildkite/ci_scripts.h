#pragma once

#include "ci/ci_scripts.h"

namespace whittle::ci::buildkite {

// The repository's hooks, those of the plugins that it holds, and what Compose starts a service
// with.
void find_ci_scripts(CiScripts& ci_scripts);

}  // namespace whittle::ci::buildkite
