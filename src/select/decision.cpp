#include "select/decision.h"

#include <set>

#include "select/rules.h"

namespace whittle::select {

uint64_t TestChoice::milliseconds(bool all_of_them) const {
  uint64_t sum = 0;
  for (size_t i = 0; i < total(); ++i)
    sum += all_of_them || !left_out.test(i) ? suite.tests[i].milliseconds : 0;
  return sum;
}

uint64_t StepDecision::milliseconds_run() const {
  const uint64_t all = tests ? tests->milliseconds(true) : 0;
  if (!run || all == 0) return run ? milliseconds : 0;
  // Tests that run side by side take longer together than their job does.
  const double share = static_cast<double>(all - tests->milliseconds(false)) /
                       static_cast<double>(std::max(all, milliseconds));
  return static_cast<uint64_t>(static_cast<double>(milliseconds) * (1 - share));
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
    if (applies(Rule::LegOfRunningJob, step.is_leg && step.run)) running.insert(step.job);
  }
  for (StepDecision& step : decision.steps) step.starts_anyway = running.contains(step.job);
}

}  // namespace whittle::select
