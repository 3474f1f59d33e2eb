#pragma once

#include <cstdint>
#include <string>

#include "base/yaml/node.h"

namespace whittle::yaml {

// Plain scalars are written as they were spelt and all others in double quotes, so every value
// keeps its type.
std::string write(const Node& node);

// Equal for values that mean the same. Key order counts only under `env`, whose values may refer
// to earlier ones.
uint64_t digest(const Node& node);

}  // namespace whittle::yaml
