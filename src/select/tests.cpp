#include "select/tests.h"

#include <algorithm>
#include <numeric>

#include "select/freshness.h"
#include "select/judge.h"

namespace whittle::select {
namespace {

Strings expiries(const Inputs& inputs) {
  Strings all;
  for (const auto& recording : inputs.evidence->recordings)
    all.push_back(expiry(inputs, recording.commit, recording.made_time));
  return all;
}

std::string problem_of(const Inputs& inputs, const Witness& witness, size_t step) {
  const OwnRecording& own = witness.own(step);
  if (own.recording != nullptr && own.recording->suite && !own.recording->suite->problem.empty())
    return own.recording->suite->problem;
  if (!own.standing.whole()) return own.standing.cause;
  if (!own.recording->suite) return FreshTests().problem;
  if (witness.consumers(step).any() &&
      witness.saw(step, evidence::Fact::Holds, "coverage.collector"))
    return "a later step may use its coverage data; if none does, mark this one as a gate";
  for (const size_t producer : inputs.pipeline.steps[step].order.producers.members()) {
    const OwnRecording& theirs = witness.own(producer);
    if (theirs.standing.whole() && !theirs.recording->problem.empty())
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
        witness_(inputs, stale(), Subject::Tests),
        ledger_(judge(inputs, inputs.change, witness_, false)) {
    for (const Reason& reason : inputs.wishes.run_everything) ledger_.run_all(reason);
    for (const auto& [commit, drift] : inputs.drifts) add_doubts(drift.span);
    add_doubts(inputs.change);
  }

  void choose(size_t step, StepDecision& decided) const {
    TestChoice& choice = *decided.tests;
    const OwnRecording& own = witness_.own(step);
    if (own.recording != nullptr && own.recording->suite) {
      choice.suite = *own.recording->suite;
      choice.recording = own.index;
    }
    const std::string problem =
        own.recording != nullptr ? fresh_[own.index].problem : own.standing.cause;
    choice.all = problem.empty() || !in_.wishes.run_everything.empty()
                     ? ledger_.all_tests(step)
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

  void add_doubts(const Span& span) {
    for (const lang::FileImpact& file : span.files)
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
    for (const auto& [tests, reason] : ledger_.touched_tests) {
      if (tests.any_in(first, first + choice.total()))
        take(reason, [&, &touched = tests](uint32_t test) { return touched.test(first + test); });
    }
    take(
        {Code::Unproven, "", "it did not pass the last time, or what it reaches has changed since"},
        [&](uint32_t test) { return !fresh.test(test); });
    if (witness_.consumers(step).any()) {
      const Bitmap writers = in_.evidence->facts.who(evidence::Fact::Wrote, "");
      take({Code::Dependency, "", "it writes into the checkout, and a later step may use that"},
           [&](uint32_t test) { return writers.test(first + test); });
    }
    for (const uint32_t test : rest) choice.left_out.set(test);
  }

  const Inputs& in_;
  std::vector<FreshTests> fresh_;
  Witness witness_;
  Ledger ledger_;
  std::set<std::string> may_raise_;
};

}  // namespace

std::vector<FreshTests> fresh_tests(const Inputs& inputs) {
  const auto& recordings = inputs.evidence->recordings;
  std::vector<FreshTests> all(recordings.size());
  const Strings expired = expiries(inputs);
  const Witness present(inputs, expired, Subject::Tests);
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
    const Witness witness(inputs, stale, Subject::Tests);
    const Span& span = inputs.drifts.at(commit).span;
    const Ledger ledger = judge(inputs, span, witness, false);
    Bitmap touched;
    for (const auto& sighting : ledger.touched_tests) touched |= sighting.tests;
    for (const size_t step : steps) {
      const OwnRecording& own = present.own(step);
      const bool drifted = !span.empty();
      if (const auto reason = ledger.all_tests(step); reason && drifted) {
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
