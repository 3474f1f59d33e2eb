#pragma once

#include "ci/ci_scripts.h"

namespace whittle::ci::github {

// The workflows, and what those that call whittle use: other workflows, local actions and scripts.
void find_ci_scripts(CiScripts& ci_scripts);

}  // namespace whittle::ci::github
