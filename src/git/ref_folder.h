#pragma once

#include <map>
#include <optional>
#include <string>

#include "git/repository.h"

namespace whittle::git {

// Points `ref` at a new commit that holds `added` and those of `expected`'s files that are in
// `kept`. The commit has no parent, so that old files can be collected. Returns false if `ref` is
// no longer at `expected` ("" for absent), or is locked. Throws Error.
bool replace_ref_files(const Repository& repository, const std::string& ref,
                       const std::string& expected, const std::map<std::string, std::string>& added,
                       const Strings& kept);

}  // namespace whittle::git
