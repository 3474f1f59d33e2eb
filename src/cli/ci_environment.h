#pragma once

#include <string>

#include "base/error.h"
#include "base/path_set.h"
#include "base/text.h"
#include "base/yaml/node.h"
#include "git/repository.h"

namespace whittle::cli {

// What Buildkite or GitHub Actions says of this build. All empty outside them.
struct CiBuild {
  std::string base;
  std::string head;
  std::string no_base;  // why there is none
  Strings labels;
  bool scheduled = false;
  bool pushed = false;            // to the default branch, from a commit that is not known
  bool base_is_ancestor = false;  // or else the diff from the merge base would hide what was undone
};

// `repository` may be null.
CiBuild read_ci_environment(const git::Repository* repository, Warnings& warnings);

// The entry of this Buildkite step's plugins that installs whittle; absent if there is none.
yaml::Node own_plugin();

// Why this build may not publish evidence; "" if it may, or if it is no CI build. The default
// branch is trusted, and so are `branches`.
std::string why_untrusted(const PathSet& branches);

}  // namespace whittle::cli
