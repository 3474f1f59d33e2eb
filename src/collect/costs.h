// Adds what a build cost to the ledger.
#pragma once

#include "evidence/store.h"
#include "plan/project.h"

namespace whittle::collect {

// The one that was published last, whatever its commit, since builds end in any order.
evidence::Ledger latest_ledger(const evidence::Store& store,
                               const std::vector<evidence::IndexEntry>& entries);

// Decides each commit since `older` as its pull request would have been, unless one of `entries`
// has counted it. It moves `project` to them.
void add_changes(const evidence::Evidence& older, const std::string& commit,
                 const std::vector<evidence::IndexEntry>& entries, plan::Project& project,
                 evidence::Ledger& ledger);

}  // namespace whittle::collect
