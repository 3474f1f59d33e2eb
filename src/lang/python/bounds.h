#pragma once

#include "lang/python/impact.h"

namespace whittle::lang::python {

// Fills in `could_use`, for the modules and the data among the files. `setting` has gains.
void add_bounds(Impact::Setting setting, std::vector<FileImpact>& files);

}  // namespace whittle::lang::python
