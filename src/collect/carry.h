#pragma once

#include "evidence/evidence.h"
#include "select/inputs.h"

namespace whittle::collect {

// True if one of `newer` is of the same build.
bool is_replaced(const evidence::KernelMap& map, const std::vector<evidence::KernelMap>& newer);

// Adds to `draft` the recordings and maps of `inputs.evidence` that it has no newer ones of. Those
// that the drift to its commit has made stale are kept only to add steps.
void carry_forward(select::Inputs inputs, evidence::Draft& draft);

}  // namespace whittle::collect
