#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/hunk.h"

namespace whittle::git {

// Compares the texts themselves, so neither the index nor `.gitattributes` has a say. Very long
// ones differ in one hunk.
std::vector<Hunk> changed_lines(std::string_view before, std::string_view after);

// As `git diff` shows it, with one line of context.
std::string patch(const std::string& path, std::string_view before, std::string_view after);

}  // namespace whittle::git
