#pragma once

#include "impact/host.h"
#include "impact/impact.h"

namespace whittle::impact {

// Adds what a change does to the kernels and binaries of each map that knows the file.
void add_compiled_impact(const std::vector<evidence::KernelMap>& maps, HostFunctions& host,
                         OutlineCache& before, OutlineCache& after, const Options& options,
                         FileImpact& file);

}  // namespace whittle::impact
