// An edit of a table may make its module's import raise, and so starts every step that imports it,
// though they leave out all their tests. One such job shows that as well as all of them do.
//
// `MODELS` gains an entry, and `conftest.py` imports it. `models` has a test that reads the table,
// and runs. `a` and `b` use the same image and packages, and would only import it, so neither
// starts.
#include "select/importers.h"

#include "select/freshness.h"
#include "select/packages.h"

namespace whittle::select {
namespace {

auto environment_of(const Inputs& inputs, const OwnRecording& own, const pipeline::Step& step) {
  return std::tuple(step.target, step.options.image, step.order.producers.members(),
                    own.recording->systems,
                    RecordedPackages(inputs.evidence->facts, own.index).environments());
}

}  // namespace

std::map<size_t, size_t> spare_importers(const Inputs& inputs, const StepRecordings& recorded,
                                         const Decision& decision) {
  Strings tables;
  for (const lang::FileImpact& file : inputs.change.files) {
    if (!applies(Rule::ImportMayAct, !file.can_only_raise)) tables.push_back(file.change.path);
  }
  std::map<size_t, decltype(environment_of(inputs, {}, {}))> environments;
  const auto fresh = tables.empty() || inputs.is_lenient() ? std::vector<Freshness>()
                                                           : freshness(inputs, Subject::Steps);
  // Only a job whose failure counts can stand in for others.
  const auto can_stand_in = [&](size_t i) {
    return !decision.steps[i].soft_fail &&
           !applies(Rule::ImporterDrifted,
                    !fresh.empty() && !fresh[recorded.own(i).index].problem.empty());
  };
  std::vector<size_t> busy;
  std::vector<size_t> idle;
  for (size_t i = 0; i < decision.steps.size() && !tables.empty(); ++i) {
    const StepDecision& step = decision.steps[i];
    if (!step.run || !recorded.own(i).status.usable()) continue;
    environments[i] = environment_of(inputs, recorded.own(i), inputs.pipeline.steps[i]);
    const auto is_used = [](auto& group) { return group.reason.code != Code::Unproven; };
    const bool only_imports = step.tests && !step.tests->all && !any(step.tests->groups, is_used) &&
                              !recorded.consumers(i).any();
    if (only_imports || can_stand_in(i)) (only_imports ? idle : busy).push_back(i);
  }
  std::ranges::stable_sort(idle, {}, [&](size_t i) { return decision.steps[i].jobs; });
  std::map<size_t, size_t> spare;
  for (const size_t step : idle) {
    const auto shows_as_much = [&](size_t other) {
      const auto only_here = [&](const std::string& path) {
        return recorded.saw(step, evidence::Fact::Imported, path) &&
               !recorded.saw(other, evidence::Fact::Imported, path);
      };
      return !applies(Rule::ImporterOfOtherEnvironment,
                      environments[step] != environments[other]) &&
             !applies(Rule::ImporterOfOtherModule, any(tables, only_here));
    };
    const auto other = std::ranges::find_if(busy, shows_as_much);
    if (other != busy.end()) {
      spare[step] = *other;
    } else if (can_stand_in(step)) {
      busy.push_back(step);
    }
  }
  return spare;
}

}  // namespace whittle::select
