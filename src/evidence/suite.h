#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace whittle::evidence {

// Which later tests may need a test to have run. The numbers are stored, so they never change.
enum class Leaves : uint8_t { Nothing = 0, StateInFile = 1, State = 2 };

struct Test {
  uint64_t digest = 0;  // of its id and its fixtures' names, as the runner works it out
  uint32_t milliseconds = 0;
  bool passed = false;  // the last time that it was to run, in every job
  Leaves leaves = Leaves::Nothing;
  // In the recordings that are being collected. These are not stored.
  bool failed = false;  // in the last attempt of a job that ran it
  bool flaky = false;   // it failed, and then passed in another attempt
};

// An id also stands for its parameters, and for all that is in its file, class or suite.
inline bool names_test(std::string_view name, std::string_view id) {
  if (!id.starts_with(name)) return false;
  id.remove_prefix(name.size());
  return id.empty() || id.starts_with("::") || id.find_first_of("[./") == 0;
}

// The problem of a suite whose step only builds, or has a runner that whittle does not know.
constexpr std::string_view kRanNoTests =
    "no test of pytest, unittest, ctest, GoogleTest or Catch2 ran in it";

// The single tests of one recording.
struct Suite {
  static constexpr uint32_t kEveryRunner = UINT32_MAX;

  std::string problem;  // why none can be left out; "" if some can
  // A failed job stops early, so only its first few runners may have been seen.
  uint32_t runners = kEveryRunner;
  std::vector<Test> tests{};
};

}  // namespace whittle::evidence
