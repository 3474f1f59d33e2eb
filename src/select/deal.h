#pragma once

#include "base/text.h"

namespace whittle::select {

// Which job of a step with `split` runs which test. A job asks for a test's id, then for its file,
// and then goes by a hash of its file. So each test has one job, whatever else the jobs collect.
//
// Each list is of job_digest()s, with nothing between them.
struct Deal {
  size_t full_jobs = 1;                  // that the pipeline gives the step
  Strings jobs{};                        // for each that starts, its tests and files
  std::vector<uint64_t> milliseconds{};  // of the recorded tests that each runs
  std::string everywhere{};              // tests that run in every job that has them
  std::string first{};  // files, from the likeliest to fail. Only a new file comes before them
  std::string last{};   // the other recorded files
  std::string stay{};   // files that may not overtake another
};

}  // namespace whittle::select
