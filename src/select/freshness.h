#pragma once

#include "select/inputs.h"

namespace whittle::select {

// For each recording, why it is not fresh at the base, or "". A recording is fresh when no rule
// selects its step for the drift since its commit, taking it as fresh meanwhile.
Strings staleness(const Inputs& inputs);

}  // namespace whittle::select
