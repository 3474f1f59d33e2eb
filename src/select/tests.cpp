#include "select/tests.h"

#include <algorithm>
#include <numeric>

#include "select/evaluate.h"
#include "select/freshness.h"

namespace whittle::select {
namespace {

Strings expiries(const Inputs& inputs) {
  Strings all;
  for (const auto& recording : inputs.evidence->recordings)
    all.push_back(expiry(inputs, recording.commit, recording.made_time));
  return all;
}

std::string problem_of(const Inputs& inputs, const StepRecordings& recorded, size_t step) {
  const OwnRecording& own = recorded.own(step);
  if (own.recording != nullptr && own.recording->suite && !own.recording->suite->problem.empty())
    return own.recording->suite->problem;
  if (!own.status.usable()) return own.status.cause;
  if (!own.recording->suite) return FreshTests().problem;
  if (recorded.consumers(step).any() &&
      recorded.saw(step, evidence::Fact::Holds, "coverage.collector"))
    return "a later step may use its coverage data; if none does, mark this one as a gate";
  for (const size_t producer : inputs.pipeline.steps[step].order.producers.members()) {
    const OwnRecording& theirs = recorded.own(producer);
    if (theirs.status.usable() && !theirs.recording->problem.empty())
      return "a step whose output it may use has no usable recording";
  }
  return "";
}

std::string sentence(const Reason& reason) {
  return reason.path.empty() ? reason.detail
                             : reason.path + " changed since its tests were recorded";
}

class Chooser {
 public:
  explicit Chooser(const Inputs& inputs)
      : in_(inputs),
        fresh_(fresh_tests(inputs)),
        recorded_(inputs, stale(), Subject::Tests),
        results_(evaluate(inputs, inputs.change, recorded_, false)) {
    for (const Reason& reason : inputs.request.run_everything) results_.run_all(reason);
    for (const auto& [commit, drift] : inputs.drifts) add_risky_imports(drift.changes);
    add_risky_imports(inputs.change);
  }

  void choose(size_t step, StepDecision& decided) const {
    TestChoice& choice = *decided.tests;
    const OwnRecording& own = recorded_.own(step);
    if (own.recording != nullptr && own.recording->suite) {
      choice.suite = *own.recording->suite;
      choice.recording = own.index;
    }
    const std::string problem =
        own.recording != nullptr ? fresh_[own.index].problem : own.status.cause;
    choice.all = problem.empty() || !in_.request.run_everything.empty()
                     ? results_.all_tests(step)
                     : Reason{Code::Unproven, "", problem};
    if (choice.all) return;
    decided.systems = own.recording->systems;
    choice.may_raise = {may_raise_.begin(), may_raise_.end()};
    leave_out(step, fresh_[own.index].tests, choice);
  }

 private:
  // A recording whose tests the drift has left some of is fresh for those.
  Strings stale() const {
    Strings all = staleness(in_);
    for (size_t i = 0; i < all.size(); ++i) {
      if (fresh_[i].problem.empty()) all[i].clear();
    }
    return all;
  }

  void add_risky_imports(const ChangeSet& changes) {
    for (const lang::FileImpact& file : changes.files)
      may_raise_.insert(file.may_raise.begin(), file.may_raise.end());
  }

  void leave_out(size_t step, const Bitmap& fresh, TestChoice& choice) const {
    const size_t first = in_.evidence->facts.bits_of_tests(choice.recording).first;
    std::vector<uint32_t> rest(choice.total());
    std::iota(rest.begin(), rest.end(), 0);
    const auto take = [&](const Reason& reason, const auto& runs) {
      const auto taken = std::stable_partition(rest.begin(), rest.end(),
                                               [&](uint32_t test) { return !runs(test); });
      if (taken != rest.end()) choice.groups.push_back({reason, {taken, rest.end()}});
      rest.erase(taken, rest.end());
    };
    for (const auto& [tests, reason] : results_.touched_tests) {
      if (tests.any_in(first, first + choice.total()))
        take(reason, [&, &touched = tests](uint32_t test) { return touched.test(first + test); });
    }
    take(
        {Code::Unproven, "", "it did not pass the last time, or what it reaches has changed since"},
        [&](uint32_t test) { return !fresh.test(test); });
    if (recorded_.consumers(step).any()) {
      const Bitmap writers = in_.evidence->facts.who(evidence::Fact::Wrote, "");
      take({Code::Dependency, "", "it writes into the checkout, and a later step may use that"},
           [&](uint32_t test) { return writers.test(first + test); });
    }
    for (const uint32_t test : rest) choice.left_out.set(test);
  }

  const Inputs& in_;
  std::vector<FreshTests> fresh_;
  StepRecordings recorded_;
  StepResults results_;
  std::set<std::string> may_raise_;
};

}  // namespace

std::vector<FreshTests> fresh_tests(const Inputs& inputs) {
  const auto& recordings = inputs.evidence->recordings;
  std::vector<FreshTests> all(recordings.size());
  const Strings expired = expiries(inputs);
  const StepRecordings present(inputs, expired, Subject::Tests);
  std::map<std::string, std::vector<size_t>> steps_by_commit;
  for (size_t step = 0; step < inputs.pipeline.steps.size(); ++step) {
    const OwnRecording& own = present.own(step);
    if (own.recording != nullptr &&
        (all[own.index].problem = problem_of(inputs, present, step)).empty())
      steps_by_commit[own.recording->commit].push_back(step);
  }
  for (const auto& [commit, steps] : steps_by_commit) {
    Strings stale = expired;
    for (size_t i = 0; i < recordings.size(); ++i) {
      if (recordings[i].commit != commit) stale[i] = "it is of another commit";
    }
    const StepRecordings recorded(inputs, stale, Subject::Tests);
    const ChangeSet& changes = inputs.drifts.at(commit).changes;
    const StepResults results = evaluate(inputs, changes, recorded, false);
    Bitmap touched;
    for (const auto& hit : results.touched_tests) touched |= hit.tests;
    for (const size_t step : steps) {
      const OwnRecording& own = present.own(step);
      const bool drifted = !changes.empty();
      if (const auto reason = results.all_tests(step); reason && drifted) {
        all[own.index].problem = sentence(*reason);
        continue;
      }
      const auto& tests = own.recording->suite->tests;
      const size_t first = inputs.evidence->facts.bits_of_tests(own.index).first;
      for (size_t i = 0; i < tests.size(); ++i) {
        if (tests[i].passed && !touched.test(first + i)) all[own.index].tests.set(i);
      }
    }
  }
  return all;
}

void choose_tests(const Inputs& inputs, Decision& decision) {
  std::optional<Chooser> chooser;
  for (size_t step = 0; step < decision.steps.size(); ++step) {
    if (!inputs.selects_tests(step)) continue;
    StepDecision& decided = decision.steps[step];
    TestChoice& choice = decided.tests.emplace();
    if (inputs.evidence == nullptr) {
      choice.all = {Code::Unproven, "", "there is no evidence"};
      continue;
    }
    (chooser ? *chooser : chooser.emplace(inputs)).choose(step, decided);
  }
}

}  // namespace whittle::select
