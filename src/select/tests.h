// Chooses single tests. A test is left out only if it passed, and its step's recording speaks for
// every path that has changed since, and none of their touches is that test's.
#pragma once

#include "select/inputs.h"

namespace whittle::select {

// What the drift leaves of one recording's tests.
struct FreshTests {
  std::string problem = "its tests were not recorded";  // why it leaves none; or ""
  Bitmap tests{};                                       // that passed and are untouched, from 0
};

// One for each recording.
std::vector<FreshTests> fresh_tests(const Inputs& inputs);

// Fills in the tests of each step that selects them.
void choose_tests(const Inputs& inputs, Decision& decision);

}  // namespace whittle::select
