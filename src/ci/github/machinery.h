#pragma once

#include "ci/machinery.h"

namespace whittle::ci::github {

// The workflows, and what those that call whittle use: other workflows, local actions and scripts.
void find_machinery(Machinery& machinery);

}  // namespace whittle::ci::github
