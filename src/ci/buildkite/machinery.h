#pragma once

#include "ci/machinery.h"

namespace whittle::ci::buildkite {

// The repository's hooks, those of the plugins that it holds, and what Compose starts a service
// with.
void find_machinery(Machinery& machinery);

}  // namespace whittle::ci::buildkite
