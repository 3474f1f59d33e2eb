// Finds the commit that a change is compared with. Both functions throw Error if it cannot be
// trusted.
#pragma once

#include "git/repository.h"

namespace whittle::plan {

// Empty if the clone lacks it.
std::optional<std::string> resolve_base(const git::Repository& repository,
                                        const std::string& revision);

// With `worktree`, the head may be the base too.
std::string merge_base(const git::Repository& repository, const std::string& revision,
                       const std::string& head, bool worktree);

}  // namespace whittle::plan
