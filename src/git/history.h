#pragma once

#include <string>

#include "git/repository.h"

namespace whittle::git {

struct Fork {
  Strings bases;        // the best common ancestors; more than one after criss-cross merges
  size_t distance = 0;  // commits that only one side has
};

// Where two commits part. A commit that the clone lacks is the edge of history: libgit2 before 1.7
// gives up there instead.
Fork find_fork(const Repository& repository, const std::string& a, const std::string& b);

}  // namespace whittle::git
