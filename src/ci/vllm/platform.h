#pragma once

#include "ci/platform.h"

namespace whittle::ci::vllm {

extern const Platform kPlatform;

}  // namespace whittle::ci::vllm
