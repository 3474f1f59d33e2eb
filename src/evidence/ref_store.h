#pragma once

#include "evidence/store.h"
#include "git/repository.h"

namespace whittle::evidence {

constexpr std::string_view kDefaultStore = "git:refs/whittle/evidence";

// The files of the commit that `ref` names. It must not outlive the repository.
std::unique_ptr<Store> ref_store(const git::Repository& repository, std::string ref);

}  // namespace whittle::evidence
