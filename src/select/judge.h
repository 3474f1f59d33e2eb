#pragma once

#include "select/ledger.h"

namespace whittle::select {

// Holds every step against every changed path of `span`. If `lenient`, a change to what most
// recorded steps touch is overlooked.
Ledger judge(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient);

}  // namespace whittle::select
