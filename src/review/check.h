#pragma once

#include "plan/plan.h"

namespace whittle::review {

struct CheckOptions {
  plan::PlanOptions plan;
  std::string format = "text";
};

// Prints the findings on a project. Returns the exit status. Throws InputError.
int check(CheckOptions options);

}  // namespace whittle::review
