#pragma once

#include <string>

namespace whittle::git {

// Throws Error if an index of the folder of objects, or of one that it borrows from, points past
// the end of its pack. libgit2 would follow it there and crash.
void check_pack_indexes(const std::string& objects);

}  // namespace whittle::git
