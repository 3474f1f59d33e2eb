#pragma once

#include <cstdint>
#include <istream>
#include <string>

#include "containers/tapes.h"

namespace whittle::recorder {

// The next `size` bytes of the live log as a recording holds them, with addresses turned into
// symbols and files given their ids. `started` is when the job did, in milliseconds.
std::string records_of(std::istream& log, uint64_t size, const std::string& root, int64_t started,
                       const std::vector<Tape>& tapes);

// The same in a container, where only its own recorder can look at the files. The job's recorder
// takes the result in as one of its `tapes`.
std::string tape_of(std::istream& log, uint64_t size, const std::string& root, int64_t started,
                    const std::vector<Tape>& tapes);

}  // namespace whittle::recorder
