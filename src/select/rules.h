#pragma once

#include "select/verdicts.h"
#include "select/witness.h"

namespace whittle::select {

// Applies the seven rules of docs/selection.md to `span`. If `lenient`, a change to what most
// recorded steps touch is overlooked.
Verdicts apply_rules(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient);

// The pattern by which a step declares the changed path, or null.
const PathPattern* declaration(const pipeline::Step& step, const Change& change);

// True if every change is to the step's `docs`, which only vLLM's steps have.
bool only_docs_changed(const pipeline::Step& step, const Span& span);

}  // namespace whittle::select
