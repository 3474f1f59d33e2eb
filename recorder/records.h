#pragma once

#include <set>
#include <string>

#include "log_layout.h"

namespace whittle::recorder {

// The log's records, with addresses turned into symbols and files given their ids. `started` is
// when the job did, in milliseconds.
std::set<std::string> records_of(const WhittleLog& log, int64_t started);

}  // namespace whittle::recorder
