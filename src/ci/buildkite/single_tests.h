#pragma once

#include <optional>

#include "ci/buildkite/recording.h"
#include "select/decision.h"

namespace whittle::ci::buildkite {

// How a build treats the steps that select single tests.
struct SingleTestOptions {
  RecordOptions options;
  bool recording = false;  // every step is wrapped later, with these options
  bool shadow = false;     // all tests run, and are recorded so that `score` knows which failed
};

// Wraps one that runs and has a choice of tests, or marks it for the wrapping that records it.
void wrap_for_tests(Step& step, const select::StepDecision& decided,
                    const SingleTestOptions& tests);

// The pipeline with those steps wrapped, as far as they can be wrapped. None if there are no such
// steps.
std::optional<Pipeline> with_single_tests(const Pipeline& pipeline,
                                          const select::Decision& decision,
                                          const SingleTestOptions& tests);

}  // namespace whittle::ci::buildkite
