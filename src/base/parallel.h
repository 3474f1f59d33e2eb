#pragma once

#include <cstddef>
#include <functional>

namespace whittle {

// Calls `work` for 0 to `count` - 1 on the cores that this process may use. If calls throw, the
// exception of the lowest index is rethrown, so that errors do not depend on timing.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

}  // namespace whittle
