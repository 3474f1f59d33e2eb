#pragma once

#include "base/json.h"

namespace whittle {

// Dates and times become strings. Throws Error.
Json parse_toml(std::string_view text);

}  // namespace whittle
