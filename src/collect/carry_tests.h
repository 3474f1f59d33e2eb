// A run that left tests out is completed with what the earlier evidence says of them.
#pragma once

#include "collect/fold.h"
#include "select/freshness.h"

namespace whittle::collect {

// `fresh` has, for each recording of `older`, what the drift to the draft's commit leaves of its
// tests. A test that it does not vouch for will run next time, and so will its step.
void carry_tests(const evidence::Evidence* older, const std::vector<select::Freshness>& fresh,
                 const LeftOut& left_out, evidence::EvidenceBuilder& draft);

}  // namespace whittle::collect
