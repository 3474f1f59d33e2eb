#pragma once

#include "plan/plan.h"

namespace whittle::job {

struct RunOptions {
  plan::PlanOptions plan;
  std::string step;
  std::string target;
  std::string decision_file;
  std::string record;  // a folder
  Strings command;
};

// Becomes the command unless its step is skipped, and else returns the exit status.
int run(const RunOptions& options);

// Becomes the recorder, which is a program of its own so that a container needs none of this one's
// libraries. `words` follow `whittle record`.
[[noreturn]] void record(Strings words);

}  // namespace whittle::job
