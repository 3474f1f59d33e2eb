#pragma once

#include "evidence/store.h"

namespace whittle::evidence {

// A directory store that is served at `url`, for reading. Generations are kept in `cache`, if
// given.
std::unique_ptr<Store> http_store(std::string url, std::string cache);

}  // namespace whittle::evidence
