#pragma once

#include <optional>

#include "base/error.h"
#include "ci/build.h"
#include "git/repository.h"

namespace whittle::ci::github {

// None outside GitHub Actions. `repository` may be null.
std::optional<Build> read_environment(const git::Repository* repository, Warnings& warnings);

}  // namespace whittle::ci::github
