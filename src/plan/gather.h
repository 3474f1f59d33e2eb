// The one place that puts together what the selection decides from.
#pragma once

#include "plan/project.h"
#include "select/inputs.h"

namespace whittle::plan {

struct GatherRequest {
  // How much is worked out of the drift from the evidence's commits to the base.
  enum class Drift { UnlessExpired, Always };

  std::string base;  // a commit. The change runs from it to the project's head
  const evidence::Evidence* evidence = nullptr;
  select::RunRequest request{};
  std::optional<Strings> pretend{};  // decide for a change to these paths of the head instead
  bool whole_files = false;
  Drift drift = Drift::UnlessExpired;
  // For an estimate: the commit that all the evidence is taken to be of, and never too old.
  std::optional<std::string> recorded_at{};
};

// Throws Error.
select::Inputs gather(Project& project, const GatherRequest& question, Warnings& warnings);

// For a change that cannot be judged, because of `cause`: everything runs. The base may be "".
select::Inputs gather_without_diff(Project& project, const GatherRequest& question,
                                   const std::exception& cause);

}  // namespace whittle::plan
