#pragma once

#include "evidence/store.h"
#include "git/repository.h"

namespace whittle::collect {

// The evidence that a build of `commit` carries forward. `entries` must not be empty. Throws Error.
evidence::Evidence earlier_evidence(const evidence::Store& store,
                                    const std::vector<evidence::IndexEntry>& entries,
                                    const git::Repository& repository, const std::string& commit);

}  // namespace whittle::collect
