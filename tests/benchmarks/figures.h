#pragma once

#include <algorithm>
#include <vector>

#include "base/files.h"

namespace whittle::test {

// WHITTLE_BENCH_BINARY names another whittle to time, such as a tarball's.
inline std::string timed_binary() {
  const std::string named = environment("WHITTLE_BENCH_BINARY");
  return named.empty() ? WHITTLE_BINARY : named;
}

inline double percentile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  return values[static_cast<size_t>(static_cast<double>(values.size() - 1) * share)];
}

}  // namespace whittle::test
