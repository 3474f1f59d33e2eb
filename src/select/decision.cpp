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
