// One job's share of a step with `split`.
#pragma once

#include "select/deal.h"

namespace whittle::job {

// A container is told it under another name, which the job's own tools do not heed.
std::string buildkite_variable(const std::string& name);

struct Shard {
  size_t index = 0;
  size_t count = 1;

  // From "I/N", or from Buildkite's variables if that is "". Throws InputError.
  static Shard of(const std::string& text);
};

// The lines of the runners' plan that tell this job its tests.
std::string share_of(const select::Deal& deal, Shard shard);

// For jobs that each decide by themselves, and so may not have the same evidence.
select::Deal without_evidence(select::Deal deal);

}  // namespace whittle::job
