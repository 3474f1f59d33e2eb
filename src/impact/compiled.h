#pragma once

#include "impact/impact.h"
#include "impact/outline_cache.h"

namespace whittle::impact {

// Adds what a change does to the kernels and binaries of each map that knows the file.
void add_compiled_impact(const std::vector<evidence::KernelMap>& maps, OutlineCache& before,
                         const Tree& after, FileImpact& file);

}  // namespace whittle::impact
