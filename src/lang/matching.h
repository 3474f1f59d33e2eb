// Pairs up the declarations of two versions of a file. Comparing declarations rather than lines
// also catches an edit that changes the meaning of other lines, as opening a comment does.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace whittle::lang {

// Indexes into the two sides. What moved is removed and added.
struct Matching {
  std::vector<std::pair<std::size_t, std::size_t>> kept;
  std::vector<std::size_t> removed;
  std::vector<std::size_t> added;
};

// Each side is the identities of its declarations, in order.
Matching match(const std::vector<uint64_t>& before, const std::vector<uint64_t>& after);

}  // namespace whittle::lang
