// Going through past commits.
#pragma once

#include "plan/gather.h"
#include "select/decision.h"

namespace whittle::review {

// The first parents from `tip`, oldest first: back to `revision`, or if that is "" for `count`
// commits. The first is only the base of the second. Throws InputError.
Strings first_parents(const git::Repository& repository, const std::string& tip,
                      const std::string& revision, size_t count);

struct PastCommit {
  std::string id;
  std::string subject;
  int64_t time = 0;
};

// Decides each of `commits` but the first as a change to the one before, and shows the progress.
// Unless `every` is 0, the evidence is taken to be recorded anew after that many commits.
// `amend` gets each commit with its change. `take` gets the commit, its base and the decision,
// while the project is at that commit.
void decide_each(
    plan::Project& project, const Strings& commits, plan::GatherRequest question, size_t every,
    const std::function<void(const PastCommit&, const std::string&, const select::Decision&)>& take,
    const std::function<void(const std::string&, select::ChangeSet&)>& amend = nullptr);

}  // namespace whittle::review
