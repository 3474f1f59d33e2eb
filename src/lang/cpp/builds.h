#pragma once

#include "lang/cpp/host.h"
#include "lang/language.h"

namespace whittle::lang::cpp {

// Adds what each change does to the kernels and binaries of each map that knows the file.
void add_build_impacts(const evidence::Evidence& evidence, OutlineCache& before,
                       OutlineCache& after, const Options& options, std::vector<FileImpact>& files);

}  // namespace whittle::lang::cpp
