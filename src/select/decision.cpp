#include "select/decision.h"

#include <array>
#include <set>

namespace whittle::select {

std::string_view name_of(Code code) {
  static constexpr std::array kNames{
      "requested",          "untrusted-diff", "config-changed",   "run-all-rule",
      "definition-changed", "image-input",    "watched",          "always",
      "kernel-launched",    "binary-loaded",  "function-entered", "name-used",
      "module-imported",    "file-read",      "name-sought",      "folder-listed",
      "untested-kernel",    "declared-path",  "named-in-command", "no-declared-paths",
      "unknown-file",       "unproven",       "dependency",       "read-by-ci",
      "history-read",       "not-touched",    "not-declared",     "ignored",
      "no-changes",         "optional",       "higher-level",     "unfit-target",
      "skipped-in-pipeline"};
  static_assert(kNames.size() == static_cast<size_t>(Code::SkippedInPipeline) + 1);
  return kNames.at(static_cast<size_t>(code));
}

uint64_t TestChoice::milliseconds(bool all_of_them) const {
  uint64_t sum = 0;
  for (size_t i = 0; i < total(); ++i)
    sum += all_of_them || !left_out.test(i) ? suite.tests[i].milliseconds : 0;
  return sum;
}

std::vector<std::span<const StepDecision>> by_job(const Decision& decision) {
  std::vector<std::span<const StepDecision>> jobs;
  for (const StepDecision& step : decision.steps) {
    if (step.is_leg && !jobs.empty() && jobs.back().front().job == step.job) {
      jobs.back() = {jobs.back().data(), jobs.back().size() + 1};
    } else {
      jobs.emplace_back(&step, 1);
    }
  }
  return jobs;
}

void start_legs_together(Decision& decision) {
  std::set<std::string_view> running;
  for (const StepDecision& step : decision.steps) {
    if (step.is_leg && step.run) running.insert(step.job);
  }
  for (StepDecision& step : decision.steps) step.starts_anyway = running.contains(step.job);
}

}  // namespace whittle::select
