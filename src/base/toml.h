#pragma once

#include "base/json.h"

namespace whittle {

// For comparing documents: dates and times become strings, and each backtick or byte beyond ASCII
// becomes a backtick and two hexadecimal digits. Throws Error.
Json parse_toml(std::string_view text);

}  // namespace whittle
