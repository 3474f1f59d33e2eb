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

  std::string untrusted_event;      // what it builds, if that is no branch's own commit: "a tag"
  bool is_proposed_change = false;  // see recorder/proposed_change.h
  std::string branch;
  std::string default_branch;  // "" if the platform does not say

  bool on_default_branch() const {
    return untrusted_event.empty() && !branch.empty() &&
           (default_branch.empty() ? branch == "main" || branch == "master"
                                   : branch == default_branch);
  }

  // Why it may not publish evidence; "" if it may, or if it is no CI build.
  std::string why_untrusted(const PathSet& trusted_branches) const {
    if (!untrusted_event.empty()) return "this is " + untrusted_event;
    if (on_default_branch() || (branch.empty() && default_branch.empty()) ||
        trusted_branches.match(branch) != nullptr)
      return "";
    return branch + " is not the default branch or listed under evidence.branches";
  }
};

}  // namespace whittle::ci
