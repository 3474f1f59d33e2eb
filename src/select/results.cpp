#include "select/results.h"

#include <fmt/core.h>

namespace whittle::select {

void StepResults::add(const Proof& proof) {
  StepResult& result = steps_[proof.step];
  if (result.proven == proof.path) ++result.proven;
  result.by_recording = result.by_recording || proof.ground == Proof::Ground::Untouched;
  result.overrules = result.overrules || proof.overrules;
}

void StepResults::narrow(const StepAndPath& pair, PathMatch match) {
  StepResult& result = steps_[pair.step];
  if (result.narrowed == pair.path && Proof::narrows(pair, match)) ++result.narrowed;
}

std::optional<Reason> StepResults::all_tests(size_t step) const {
  const StepResult& result = steps_[step];
  if (result.all_tests || result.narrowed == paths_) return result.all_tests;
  return Reason{Code::Unproven, "", "nothing shows which of its tests the change reaches"};
}

void StepResults::run_all(const Reason& reason) {
  everything = true;
  causes.push_back(reason);
  for (size_t step = 0; step < steps_.size(); ++step)
    run_all_tests(step, reason.code, reason.path, [&] { return reason.detail; });
}

void StepResults::run_steps(const StepSet& steps, Code code, const std::string& path,
                            const std::string& cause) {
  const size_t count = steps.count();
  if (count == steps_.size()) {
    run_all({code, path, cause + kRunningEverything});
  } else if (count > 0) {
    causes.push_back(
        {code, path,
         fmt::format("{}; running the {} that may use it", cause, counted(count, "step"))});
    for (const size_t step : steps.members())
      run_all_tests(step, code, path, [&] { return cause; });
  }
}

void StepResults::replace_steps(StepResults other, const StepSet& steps,
                                const EvidenceTestSet& their_tests) {
  for (const size_t step : steps.members()) steps_[step] = std::move(other.steps_[step]);
  hit_steps = hit_steps - steps;
  hit_steps |= other.hit_steps & steps;
  for (TouchedTests& touched : touched_tests) touched.tests = touched.tests - their_tests;
  for (TouchedTests& touched : other.touched_tests)
    touched_tests.push_back({touched.tests & their_tests, std::move(touched.reason)});
  everything = everything && other.everything;
  causes = std::move(other.causes);
}

std::optional<Skip> StepResults::skip(size_t step) const {
  const StepResult& result = steps_[step];
  if (result.proven != paths_ || !result.reasons.empty()) return std::nullopt;
  return Skip(result.by_recording, result.overrules);
}

std::vector<Reason> StepResults::reasons(size_t step) const {
  if (!steps_[step].reasons.empty()) return steps_[step].reasons;
  return {{Code::Unproven, "", "nothing shows that the change leaves it alone"}};
}

}  // namespace whittle::select
