// Adds what a build cost to the ledger.
#pragma once

#include "evidence/evidence.h"
#include "plan/project.h"

namespace whittle::collect {

// Decides each commit since `older` as its pull request would have been. It moves `project` to
// them.
void add_changes(const evidence::Evidence& older, const std::string& commit, plan::Project& project,
                 evidence::Ledger& ledger);

}  // namespace whittle::collect
