#pragma once

#include "select/results.h"

namespace whittle::select {

// Holds every step against every changed path of `changes`. If `lenient`, a change to what most
// recorded steps touch is overlooked.
StepResults evaluate(const Inputs& inputs, const ChangeSet& changes, const StepRecordings& recorded,
                     bool lenient);

}  // namespace whittle::select
