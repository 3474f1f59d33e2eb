#pragma once

#include <functional>
#include <vector>

#include "select/witness.h"

namespace whittle::select {

// Which steps the rules select, and why.
struct Verdicts {
  explicit Verdicts(size_t steps) : reasons(steps), more_reasons(steps) {}

  // `detail` is called only for the first few reasons of a step.
  void select(size_t step, Code code, const std::string& path,
              const std::function<std::string()>& detail);
  void select_all(const Reason& reason);

  Bitmap selected;
  Bitmap observed;  // selected by a recording
  Bitmap excused;   // a recording spoke for it where paths alone would have selected it
  std::vector<std::vector<Reason>> reasons;
  std::vector<size_t> more_reasons;
  std::vector<Reason> causes;
  bool everything = false;
  std::vector<UntestedKernel> untested;
};

// Applies the seven rules of docs/selection.md to `span`. If `lenient`, a change to what most
// recorded steps touch is overlooked.
Verdicts apply_rules(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient);

// The pattern by which a step declares the changed path, or null.
const PathPattern* declaration(const pipeline::Step& step, const Change& change);

// True if every change is to the step's `docs`, which only vLLM's steps have.
bool only_docs_changed(const pipeline::Step& step, const Span& span);

}  // namespace whittle::select
