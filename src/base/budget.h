// Inputs that are each within their limits can still multiply: patterns by paths, steps by files.
// So work is counted, and stops when it passes one limit. It is not timed, so that the same inputs
// give the same result on any machine.
//
// The building blocks count it themselves: lists searched with any() or has(), patterns, paths,
// bitmaps, YAML nodes and shell words. Other code spends only where it takes a token or makes many
// things of one, such as the jobs of a matrix.
#pragma once

#include <cstdint>

#include "base/error.h"
#include "base/limits.h"

namespace whittle {

// While it lives, the calls of spend() on its thread draw on it. With none, work is not limited.
class Budget {
 public:
  explicit Budget(uint64_t work = limits::kWork) : left_(work), outer_(current) { current = this; }
  ~Budget() { current = outer_; }
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  // A unit is roughly a nanosecond. Throws once the budget is spent, and at each later call.
  static void spend(uint64_t work) {
    if (current == nullptr) return;
    if (work < current->left_) {
      current->left_ -= work;
      return;
    }
    current->left_ = 0;
    throw UntrustedDiff("the work is over whittle's limit");
  }

 private:
  static inline thread_local Budget* current = nullptr;
  uint64_t left_;
  Budget* outer_;
};

}  // namespace whittle
