#pragma once

#include "select/inputs.h"

namespace whittle::select {

// Which steps stay out even if a rule selects them: by `skip`, `requires`, `optional` or `level`.
struct Filters {
  std::vector<std::optional<Reason>> reasons;  // for each step
  StepSet eligible;                            // those with no reason
  StepSet barred;                              // not even as a dependency
  StepSet overruled;  // eligible because their filter is new: no change may skip itself
  Warnings warnings;  // of the steps that the change removes or switches off
};

Filters filters_of(const Inputs& inputs);

}  // namespace whittle::select
