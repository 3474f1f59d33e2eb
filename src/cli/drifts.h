#pragma once

#include "cli/project.h"

namespace whittle::cli {

// Works out the drift from each commit that `inputs.evidence` is of to `base`.
void add_drifts(Project& project, const git::Repository& repository, const std::string& base,
                select::Inputs& inputs, Warnings& warnings);

}  // namespace whittle::cli
