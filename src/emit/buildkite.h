#pragma once

#include <string>

#include "emit/recording.h"
#include "pipeline/pipeline.h"
#include "select/decision.h"

namespace whittle::emit {

struct BuildkiteOptions {
  bool omit_skipped = false;
  std::optional<RecordOptions> record;
  size_t job_limit = 0;  // of one upload; 0 for none
  std::vector<yaml::Node> last_steps{};
};

// The user's pipeline, with `skip` on the steps that do not run.
std::string buildkite(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                      const BuildkiteOptions& options, Warnings& warnings);

yaml::Node skip_reason(const select::StepDecision& step);

// A pipeline that fails the build and shows `error`. The agent accepts empty input without a word.
std::string failing_pipeline(std::string_view error);

}  // namespace whittle::emit
