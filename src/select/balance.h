// Puts pieces of work into jobs, so that the longest job is short.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace whittle::select {

// Tests that must run in one job.
struct Piece {
  uint64_t milliseconds = 0;
  std::string_view file{};
  std::string_view function{};  // a test's id without its parameters
};

struct Balance {
  std::vector<size_t> job_of;          // by piece
  std::vector<uint64_t> milliseconds;  // by job

  uint64_t longest() const;
};

Balance balance(const std::vector<Piece>& pieces, size_t jobs);

// With the fewest jobs, up to `most`, of which none takes over `limit`.
Balance balance_within(const std::vector<Piece>& pieces, size_t most, uint64_t limit);

}  // namespace whittle::select
