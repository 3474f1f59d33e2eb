#pragma once

#include <string>

#include "ci/buildkite/pipeline.h"
#include "ci/buildkite/recording.h"
#include "select/decision.h"

namespace whittle::ci::buildkite {

struct WriteOptions {
  bool omit_skipped = false;
  std::optional<RecordOptions> record;
  size_t job_limit = 0;                     // of one upload; 0 for none
  std::vector<yaml::Node> closing_steps{};  // steps that follow the others, however those ended
  std::vector<yaml::Node> last_steps{};
};

// The user's steps, with `skip` on those that do not run.
std::vector<yaml::Node> written_steps(const Pipeline& pipeline, const select::Decision& decision,
                                      const WriteOptions& options);

yaml::Node skip_reason(const select::StepDecision& step);

// A pipeline that fails the build and shows `error`. The agent accepts empty input without a word.
std::string failing_pipeline(std::string_view error);

}  // namespace whittle::ci::buildkite
