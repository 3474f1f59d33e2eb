#pragma once

#include "select/inputs.h"

namespace whittle::select {

// Decides every step. Pure: the same inputs give the same decision. Throws Error only if the
// evidence proves malformed as it is read.
Decision decide(const Inputs& inputs);

}  // namespace whittle::select
