#pragma once

#include "ci/platform.h"

namespace whittle::ci::github {

extern const Platform kPlatform;

}  // namespace whittle::ci::github
