// The safety net. A full run holds each skip since the last one to account: work that fails, though
// the earlier evidence would have excused it, was missed.
#pragma once

#include "plan/project.h"
#include "report/summary.h"
#include "select/inputs.h"

namespace whittle::collect {

// `inputs` has the earlier evidence, and its drift to the commit of `draft`. Call it before
// anything is carried forward. The misses have no account yet.
std::vector<evidence::Miss> find_misses(select::Inputs inputs,
                                        const evidence::EvidenceBuilder& draft);

// Names the commit behind each, and what links the two, and fills in the paths.
void account_for(std::vector<evidence::Miss>& misses, const evidence::Evidence& older,
                 const evidence::EvidenceBuilder& draft, plan::Project& project);

// Counts the files of each of `draft.misses` as read by its work, whatever a recording says. First
// drops those that are mended or too old.
void apply_misses(evidence::EvidenceBuilder& draft, int64_t now, int days);

report::Summary summarise(const std::vector<evidence::Miss>& misses);

}  // namespace whittle::collect
