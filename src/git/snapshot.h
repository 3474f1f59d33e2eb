#pragma once

#include "git/repository.h"

namespace whittle::git {

// The folder in which git keeps this work tree's own data, with a trailing slash.
std::string private_folder(const Repository& repository);

// Makes a commit of the files on disk: all that git tracks, and up to 2 MiB of those that it
// neither tracks nor ignores. It has no parent and no ref, and the index file stays as it is.
// Throws Error.
std::string snapshot(const Repository& repository);

}  // namespace whittle::git
