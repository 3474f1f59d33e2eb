// Going through past commits.
#pragma once

#include "git/repository.h"

namespace whittle::review {

// The first parents from `tip`, oldest first: back to `revision`, or if that is "" for `count`
// commits. The first is only the base of the second. Throws InputError.
Strings first_parents(const git::Repository& repository, const std::string& tip,
                      const std::string& revision, size_t count);

void show_progress(size_t done, size_t total);

}  // namespace whittle::review
