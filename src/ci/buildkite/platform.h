#pragma once

#include "ci/platform.h"

namespace whittle::ci::buildkite {

extern const Platform kPlatform;

}  // namespace whittle::ci::buildkite
