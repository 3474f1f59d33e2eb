// `whittle job`: `run` for a job of a workflow, which does not say which step it is.
#pragma once

#include "job/run.h"

namespace whittle::job {

struct JobOptions {
  RunOptions run;
  Strings build_folders{};
  bool after_map = false;
};

constexpr int kNothingToRun = 3;
constexpr int kNeedsHistory = 4;

// Reads the pipeline from the working folder. Becomes the command, or returns one of those two, or
// 0 if the job is to run as it is. Throws InputError.
int run_this_job(JobOptions options);

}  // namespace whittle::job
