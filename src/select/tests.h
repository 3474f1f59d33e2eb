// Chooses single tests. A test is left out only if it passed, and its step's recording covers
// every path that has changed since, and none of their touches is that test's.
#pragma once

#include "select/inputs.h"

namespace whittle::select {

// Fills in the tests of each step that selects them. `stale` is as staleness() gives it.
void choose_tests(const Inputs& inputs, Strings stale, Decision& decision);

// Those of one recording in an answer of the evidence.
TestSet tests_with(const evidence::StoredFacts& facts, size_t recording, const Bitmap& who);

// The digests of what a module of this name wrote at its import; for "", of what the tests wrote,
// but for those of `doubted`.
Strings expected_writes(const evidence::Evidence& evidence, size_t recording,
                        std::string_view module, const TestSet& doubted = {});

}  // namespace whittle::select
