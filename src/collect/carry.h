#pragma once

#include "collect/fold.h"
#include "select/inputs.h"

namespace whittle::collect {

// True if one of `newer` is of the same build.
bool is_replaced(const evidence::BuildMap& map, const std::vector<evidence::BuildMap>& newer);

// Adds to `draft` the recordings and maps of `inputs.evidence` that it has no newer ones of. Those
// that the drift to its commit has made stale are kept only to add steps. Tests that were
// left out are carried too.
void carry_forward(select::Inputs inputs, const LeftOut& left_out,
                   evidence::EvidenceBuilder& draft);

}  // namespace whittle::collect
