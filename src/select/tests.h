// Chooses single tests. A test is left out only if it passed, and its step's recording covers
// every path that has changed since, and none of their touches is that test's.
#pragma once

#include "select/inputs.h"

namespace whittle::select {

// Fills in the tests of each step that selects them. `stale` is as staleness() gives it.
void choose_tests(const Inputs& inputs, Strings stale, Decision& decision);

}  // namespace whittle::select
