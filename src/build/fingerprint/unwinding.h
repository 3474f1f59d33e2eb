// How each function unwinds and what it catches, which is in none of its instructions.
//
// Turning `catch (const A&)` into `catch (const B&)` may leave a function's code as it was, and
// change only one slot of its table of exceptions.
#pragma once

#include "build/fingerprint/linked_binary.h"

namespace whittle::fingerprint {

struct Unwinding {
  uint64_t function = 0;
  uint64_t hash = 0;
  std::vector<uint64_t> slots{};  // that hold the types it catches
};

// Throws Error.
std::vector<Unwinding> unwinding_of(const LinkedBinary& image);

}  // namespace whittle::fingerprint
