#pragma once

#include "lang/cpp/host.h"
#include "lang/language.h"

namespace whittle::lang::cpp {

// Adds what a change does to the kernels and binaries of each map that knows the file.
void add_build_impacts(const std::vector<evidence::KernelMap>& maps, HostFunctions& host,
                       OutlineCache& before, OutlineCache& after, const Options& options,
                       FileImpact& file);

}  // namespace whittle::lang::cpp
