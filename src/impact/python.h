#pragma once

#include "impact/python_reach.h"

namespace whittle::impact {

// Adds what a change to a Python module touches.
void add_python_impact(const evidence::Evidence& evidence, const PythonReach::Index& index,
                       OutlineCache& before, OutlineCache& after, const Options& options,
                       FileImpact& file);

}  // namespace whittle::impact
