#pragma once

#include <string_view>
#include <vector>

namespace whittle::git {

// A run of lines that one side has in place of the other's. Lines count from 1.
struct Hunk {
  int old_start = 0;
  int old_count = 0;
  int new_start = 0;
  int new_count = 0;

  bool operator==(const Hunk&) const = default;
};

// Compares the texts themselves, so neither the index nor `.gitattributes` has a say.
std::vector<Hunk> changed_lines(std::string_view before, std::string_view after);

}  // namespace whittle::git
