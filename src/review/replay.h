#pragma once

#include "plan/plan.h"

namespace whittle::review {

struct ReplayOptions {
  plan::PlanOptions plan;
  size_t commits = 100;
  std::string format = "text";
  bool assume_fresh = false;
};

// Decides for each past commit in turn. Returns the exit status. Throws InputError.
int replay(const ReplayOptions& options);

}  // namespace whittle::review
