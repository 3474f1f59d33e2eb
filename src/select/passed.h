#pragma once

#include "select/inputs.h"

namespace whittle::select {

// Also leaves out the tests that passed in `inputs.pushes`, and that nothing has touched since.
// Returns the steps that then need not start, each with the commit at which it passed.
std::map<size_t, std::string> spare_passed(const Inputs& inputs, Decision& decision);

}  // namespace whittle::select
