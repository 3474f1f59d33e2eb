#pragma once

#include "select/inputs.h"

namespace whittle::select {

// Gives each step with `split` its deal. Call it once the tests are chosen.
void deal_tests(const Inputs& inputs, Decision& decision);

}  // namespace whittle::select
