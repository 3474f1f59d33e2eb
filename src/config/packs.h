#pragma once

#include "base/yaml/node.h"

namespace whittle::config {

// The rule packs of rules/, as a mapping from name to pack.
yaml::Node packs();

}  // namespace whittle::config
