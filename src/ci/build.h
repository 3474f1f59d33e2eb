#pragma once

#include <string>

#include "base/path_set.h"
#include "base/text.h"

namespace whittle::ci {

// What a platform says of the build that whittle runs in.
struct Build {
  std::string base;
  std::string head;
  std::string no_base;  // why there is none
  Strings labels;
  bool scheduled = false;
  bool pushed = false;            // to the default branch, from a commit that is not known
  bool base_is_ancestor = false;  // or else the diff from the merge base would hide what was undone

  std::string
      proposed_change;  // what it builds, if that is no branch's own commit: "a pull request"
  bool is_pull_request = false;  // a workflow runs for a pull request or a merge queue
  std::string branch;
  std::string default_branch;  // "" if the platform does not say

  bool on_default_branch() const {
    return proposed_change.empty() && !branch.empty() &&
           (default_branch.empty() ? branch == "main" || branch == "master"
                                   : branch == default_branch);
  }

  // Why it may not publish evidence; "" if it may, or if it is no CI build.
  std::string why_untrusted(const PathSet& trusted_branches) const {
    if (!proposed_change.empty()) return "this is " + proposed_change;
    if (on_default_branch() || (branch.empty() && default_branch.empty()) ||
        trusted_branches.match(branch) != nullptr)
      return "";
    return branch + " is not the default branch or listed under evidence.branches";
  }
};

}  // namespace whittle::ci
