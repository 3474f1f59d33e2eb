// The safety net. A full run holds each skip since the last one to account: work that fails, though
// the earlier evidence would have excused it, was missed.
#pragma once

#include "plan/project.h"
#include "report/summary.h"
#include "select/inputs.h"

namespace whittle::collect {

struct Failure {
  evidence::Miss miss;  // with no account yet
  // It had drifted, so it was left out only of the changes that it seemed not to reach.
  bool had_drifted = false;
};

// `inputs` has the earlier evidence, and its drift to the commit of `draft`. Call it before
// anything is carried forward.
std::vector<Failure> find_failures(select::Inputs inputs, const evidence::EvidenceBuilder& draft);

// Those that were missed, each with the commit behind it, what links the two, and its paths. It
// moves `project` to earlier commits.
std::vector<evidence::Miss> account_for(const std::vector<Failure>& failures,
                                        const evidence::Evidence& older,
                                        const evidence::EvidenceBuilder& draft,
                                        plan::Project& project);

// The steps and tests, as "step: test", that have both failed and passed at the draft's commit. If
// an earlier build of it counted one as a miss, that is taken back. `older` may be null. Call it
// before anything is carried forward.
Strings find_flaky(const evidence::Evidence* older, evidence::EvidenceBuilder& draft);

// Of a miss in the ledger.
std::string name_of_miss(const evidence::Miss& miss, const std::string& commit);

// Counts the files of each of `draft.misses` as read by its work, whatever a recording says. First
// drops those that are mended or too old.
void apply_misses(evidence::EvidenceBuilder& draft, int64_t now, int days);

report::Summary summarise(const std::vector<evidence::Miss>& misses);

}  // namespace whittle::collect
