#include "select/tests.h"

#include "base/path.h"
#include "select/freshness.h"
#include "select/packages.h"
#include "select/results.h"

namespace whittle::select {
namespace {

void add_all(const ChangeSet& changes, Strings lang::FileImpact::*list,
             std::set<std::string>& found) {
  for (auto& file : changes.files) found.insert((file.*list).begin(), (file.*list).end());
}

// The modules whose imports the job watches. Whatever the drift's imports leave, main passed with
// it. That matters only if it may make a left-out test drift towards the change.
Strings imports_to_check(const Inputs& inputs, const Freshness& fresh, const TestSet& left_out) {
  std::set<std::string> found;
  add_all(inputs.change, &lang::FileImpact::may_raise, found);
  const bool matters = !inputs.is_lenient() && !left_out.subset_of(fresh.out_of_reach);
  for (const auto& [commit, drift] : inputs.drifts) {
    if (matters) add_all(drift.changes, &lang::FileImpact::may_raise, found);
  }
  return {found.begin(), found.end()};
}

// What tests wrote in the recording, and what the imports did that may now go differently.
Strings writes_to_expect(const TestChoice& choice) {
  std::set<std::string_view> modules{""};
  for (const std::string& path : choice.may_raise) modules.insert(whittle::name_of(path));
  Strings digests;
  for (const std::string_view module : modules)
    std::ranges::move(expected_writes(*choice.evidence, choice.recording, module),
                      std::back_inserter(digests));
  return digests;
}

// The tests that seed or draw random numbers before one that runs draws from the same seed. The
// job would add them by itself, but then no report would count them.
TestSet drawing_earlier(const StepRecordings& recorded, const TestChoice& choice) {
  const evidence::StoredFacts& facts = recorded.evidence()->facts;
  auto rows = facts.names(evidence::Fact::Trait, evidence::kDrewNumbers);
  std::ranges::reverse(rows);
  const size_t first = facts.bits_of_tests(choice.recording).first;
  Bitmap running;
  for (const size_t test : (TestSet::range(0, choice.total()) - choice.left_out).members())
    running.set(first + test);
  Bitmap found;
  std::string_view needed;
  for (const auto& row : rows) {
    const std::string_view chain = row.name.substr(0, row.name.rfind(' '));
    const Bitmap who = facts.who(row);
    if (chain == needed) found |= who;
    if (who.intersects(running)) needed = chain;
  }
  return recorded.in_suite(choice.recording, recorded.users_in(found).tests);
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
  run({Code::Unproven, "",
       "it did not pass the last time, or has drifted and could now reach the change"},
      rest - fresh);
  run({Code::Dependency, "", "it sets or moves the random numbers that a selected test draws"},
      drawing_earlier(recorded, choice));
  if (!applies(Rule::TestWritesOutput, recorded.consumers(step).any())) return;
  const auto writers = recorded.users_in(recorded.evidence()->facts.who(evidence::Fact::Wrote, ""));
  run({Code::Dependency, "", sentence(Rule::TestWritesOutput)},
      recorded.in_suite(choice.recording, writers.tests));
}

}  // namespace

TestSet tests_with(const evidence::StoredFacts& facts, size_t recording, const Bitmap& who) {
  const auto [first, end] = facts.bits_of_tests(recording);
  TestSet found;
  for (size_t test = first; test < end; ++test) {
    if (who.test(test)) found.set(test - first);
  }
  return found;
}

Strings expected_writes(const evidence::Evidence& evidence, size_t recording,
                        std::string_view module, const TestSet& doubted) {
  const evidence::StoredFacts& facts = evidence.facts;
  Strings digests;
  for (const auto& write : facts.names(evidence::Fact::ExpectedWrite, module)) {
    if (Bitmap::from_bytes(write.recordings).test(recording) &&
        !(doubted.any() && tests_with(facts, recording, facts.who(write)).intersects(doubted)))
      digests.emplace_back(write.name);
  }
  return digests;
}

void choose_tests(const Inputs& inputs, Strings stale, Decision& decision) {
  StepSet choosing;
  for (size_t step = 0; step < decision.steps.size(); ++step) {
    if (!inputs.selects_tests(step)) continue;
    decision.steps[step].tests.emplace().all = {Code::Unproven, "", "there is no evidence"};
    choosing.set(step);
  }
  if (inputs.evidence == nullptr || !choosing.any()) return;
  // A recording that is stale for its step is still fresh for the tests that the drift has left.
  const std::vector<Freshness> fresh = freshness_for_change(inputs, Subject::Tests);
  for (size_t i = 0; i < stale.size(); ++i) {
    if (fresh[i].problem.empty()) stale[i].clear();
  }
  const StepRecordings recorded(inputs, stale, Subject::Tests);
  const StepResults results = evaluate_change(inputs, recorded);
  std::set<std::string> names;
  add_all(inputs.change, &lang::FileImpact::assumed, names);
  Strings assumed;
  std::ranges::transform(names, std::back_inserter(assumed), evidence::job_digest);
  const auto with_trait = [&](const TestChoice& choice, std::string_view trait) {
    const evidence::StoredFacts& facts = inputs.evidence->facts;
    return tests_with(facts, choice.recording, facts.who(evidence::Fact::Trait, trait));
  };
  for (const size_t step : choosing.members()) {
    TestChoice& choice = decision.steps[step].tests.emplace();
    const OwnRecording& own = recorded.own(step);
    if (own.recording != nullptr && own.recording->suite) {
      choice.suite = *own.recording->suite;
      choice.evidence = inputs.evidence;
      choice.recording = own.index;
      choice.failed = with_trait(choice, evidence::kFailedTest);
    }
    const std::string& why = own.recording != nullptr ? fresh[own.index].problem : own.status.cause;
    const bool unproven = !why.empty() && inputs.request.run_everything.empty();
    choice.all = unproven ? Reason{Code::Unproven, "", why} : results.all_tests(step);
    if (!choice.all) {
      decision.steps[step].systems = own.recording->systems;
      leave_out(step, recorded, results, fresh[own.index].tests, choice);
      choice.may_raise = imports_to_check(inputs, fresh[own.index], choice.left_out);
      choice.assumed = assumed;
      RecordedPackages(inputs.evidence->facts, choice.recording).tell(choice);
      choice.pure = inputs.config.pure;
    }
    // A job that lacks some tests must know which of them may have prepared its own.
    if (choice.total() == 0 || (choice.all && !inputs.pipeline.steps[step].options.split)) continue;
    choice.expected = writes_to_expect(choice);
    choice.importers = with_trait(choice, evidence::kImportedModule);
    choice.fillers = with_trait(choice, evidence::kFilledCache);
  }
}

}  // namespace whittle::select
