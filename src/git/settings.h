// What a clone's own settings say.
#pragma once

#include "git/repository.h"

namespace whittle::git {

// "" if there is no such remote.
std::string url_of_origin(const Repository& repository);

// True if the file is not in the index, and `git add .` would pass over it.
bool would_ignore(const Repository& repository, const std::string& path);

}  // namespace whittle::git
