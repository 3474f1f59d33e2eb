#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

#include "base/budget.h"

namespace whittle {

void parallel_for(size_t count, const std::function<void(size_t)>& work) {
  constexpr size_t kMostThreads = 16;
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  std::vector<std::exception_ptr> failures(count);
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t i = next++; i < count; i = next++) {
      try {
        const Budget budget;  // of its own, so that no result depends on which thread ran it
        work(i);
      } catch (...) {
        failures[i] = std::current_exception();
      }
    }
  };
  std::vector<std::thread> helpers;
  while (helpers.size() + 1 < std::min({count, static_cast<size_t>(cores), kMostThreads})) {
    try {
      helpers.emplace_back(drain);
    } catch (const std::system_error&) {
      break;  // a limit on processes only costs time
    }
  }
  drain();
  for (std::thread& helper : helpers) helper.join();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace whittle
