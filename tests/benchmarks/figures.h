#pragma once

#include <algorithm>
#include <vector>

namespace whittle::test {

inline double percentile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  return values[static_cast<size_t>(static_cast<double>(values.size() - 1) * share)];
}

}  // namespace whittle::test
