#pragma once

#include "plan/plan.h"

namespace whittle::review {

struct ExplainOptions {
  plan::PlanOptions plan;
  Strings subjects;
};

// Says why a step runs, or what a path reaches. Returns the exit status. Throws InputError.
int explain(const ExplainOptions& options);

}  // namespace whittle::review
