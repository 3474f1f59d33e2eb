#include "select/tests.h"

#include "select/freshness.h"
#include "select/results.h"

namespace whittle::select {
namespace {

// The modules whose import the change or the drift may have broken.
Strings risky_imports(const Inputs& inputs) {
  std::set<std::string> modules;
  const auto add = [&](const ChangeSet& changes) {
    for (auto& file : changes.files) modules.insert(file.may_raise.begin(), file.may_raise.end());
  };
  add(inputs.change);
  for (const auto& [commit, drift] : inputs.drifts) add(drift.changes);
  return {modules.begin(), modules.end()};
}

// Each test that runs goes into the group of the first reason that it has.
void leave_out(size_t step, const StepRecordings& recorded, const StepResults& results,
               const TestSet& fresh, TestChoice& choice) {
  TestSet& rest = choice.left_out = TestSet::range(0, choice.total());
  const auto run = [&](const Reason& reason, const TestSet& tests) {
    if (!tests.intersects(rest)) return;
    const std::vector<size_t> taken = (rest & tests).members();
    choice.groups.push_back({reason, {taken.begin(), taken.end()}});
    rest = rest - tests;
  };
  for (const auto& [tests, reason] : results.touched_tests)
    run(reason, recorded.in_suite(choice.recording, tests));
  run({Code::Unproven, "", "it did not pass the last time, or what it reaches has changed since"},
      rest - fresh);
  if (!applies(Rule::TestWritesOutput, recorded.consumers(step).any())) return;
  const auto writers = recorded.users_in(recorded.evidence()->facts.who(evidence::Fact::Wrote, ""));
  run({Code::Dependency, "", sentence(Rule::TestWritesOutput)},
      recorded.in_suite(choice.recording, writers.tests));
}

}  // namespace

void choose_tests(const Inputs& inputs, Strings stale, Decision& decision) {
  StepSet choosing;
  for (size_t step = 0; step < decision.steps.size(); ++step) {
    if (!inputs.selects_tests(step)) continue;
    decision.steps[step].tests.emplace().all = {Code::Unproven, "", "there is no evidence"};
    choosing.set(step);
  }
  if (inputs.evidence == nullptr || !choosing.any()) return;
  // A recording that is stale for its step is still fresh for the tests that the drift has left.
  const std::vector<Freshness> fresh = freshness(inputs, Subject::Tests);
  for (size_t i = 0; i < stale.size(); ++i) {
    if (fresh[i].problem.empty()) stale[i].clear();
  }
  const StepRecordings recorded(inputs, stale, Subject::Tests);
  const StepResults results = evaluate_change(inputs, recorded);
  const Strings may_raise = risky_imports(inputs);
  for (const size_t step : choosing.members()) {
    TestChoice& choice = decision.steps[step].tests.emplace();
    const OwnRecording& own = recorded.own(step);
    if (own.recording != nullptr && own.recording->suite) {
      choice.suite = *own.recording->suite;
      choice.recording = own.index;
    }
    const std::string& why = own.recording != nullptr ? fresh[own.index].problem : own.status.cause;
    const bool unproven = !why.empty() && inputs.request.run_everything.empty();
    choice.all = unproven ? Reason{Code::Unproven, "", why} : results.all_tests(step);
    if (choice.all) continue;
    decision.steps[step].systems = own.recording->systems;
    choice.may_raise = may_raise;
    leave_out(step, recorded, results, fresh[own.index].tests, choice);
  }
}

}  // namespace whittle::select
