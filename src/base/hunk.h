#pragma once

namespace whittle {

// A run of lines that one side has in place of the other's. Lines count from 1.
struct Hunk {
  int old_start = 0;
  int old_count = 0;
  int new_start = 0;
  int new_count = 0;
  bool operator==(const Hunk&) const = default;
};

}  // namespace whittle
