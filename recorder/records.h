#pragma once

#include <cstdint>
#include <istream>
#include <string>

namespace whittle::recorder {

// The next `size` bytes of the live log as a recording holds them, with addresses turned into
// symbols and files given their ids. `started` is when the job did, in milliseconds.
std::string records_of(std::istream& log, uint64_t size, const std::string& root, int64_t started);

}  // namespace whittle::recorder
