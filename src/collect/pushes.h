// Reads the recordings of a pull request's earlier builds. They never reach a store.
#pragma once

#include "plan/plan.h"

namespace whittle::collect {

// Evidence for each commit that has recordings below `folder`, from the latest on.
plan::Pushes read_pushes(const std::string& folder, plan::Project& project, Warnings& warnings);

// The recordings below `folder` that this build's own pull request made, but for those of jobs
// that failed though no test did.
Strings own_recordings(const std::string& folder, Warnings& warnings);

}  // namespace whittle::collect
