// A pull request pays once for each test. The recordings of an earlier push are evidence of that
// commit, so the usual routine says which of its tests the pushes since then have touched.
//
// Push 1 edits `add`, and `test_add` passes. Push 2 edits `mul`. Main's evidence selects both
// tests, since the pull request has changed both functions. But from push 1 to push 2 only `mul`
// differs, and `test_add` did not enter that. So only `test_mul` runs.
//
// A push's recording lacks the tests that it left out, so some full recording must speak for those:
// the ground. That is main's, or that of a push which ran every test. A job checks its writes
// against its ground, so a push counts only on the ground that it had. Each test is judged by the
// latest push that ran it, or else by the ground.
#include "select/passed.h"

#include <unordered_map>

#include "select/freshness.h"
#include "select/results.h"
#include "select/tests.h"

namespace whittle::select {
namespace {

using evidence::Fact;

// One step, as one earlier push ran it.
struct Run {
  std::string commit;
  TestChoice choice{};  // for the change from that commit to the head
  TestSet absent{};     // the tests that it left out
  TestSet surprising{};
  bool has_tests = false;
  bool is_untouched = false;  // its jobs passed, and used nothing that has changed since
  Strings grounds{};          // of its jobs; none if something surprised one as a whole
  const Inputs* inputs = nullptr;

  bool is_whole() const { return has_tests && !choice.all && !absent.any(); }
};

// The steps of `decided` then hold only on the systems that these ran on.
std::vector<std::vector<Run>> runs_by_step(const Inputs& inputs, Decision& decided) {
  std::vector<std::vector<Run>> all(inputs.pipeline.steps.size());
  for (const Inputs& push : inputs.pushes) {
    const evidence::StoredFacts& facts = push.evidence->facts;
    const Strings stale = problems(freshness(push, Subject::Steps));
    const StepRecordings recorded(push, stale);
    const StepResults results = evaluate_change(push, recorded);
    Decision decision;
    decision.steps.resize(all.size());
    choose_tests(push, stale, decision);
    for (size_t step = 0; step < all.size(); ++step) {
      const OwnRecording& own = recorded.own(step);
      Strings& systems = decided.steps[step].systems;
      if (own.recording == nullptr || !decided.steps[step].run) continue;
      if (systems.empty()) systems = own.recording->systems;
      if (systems != own.recording->systems) continue;
      Run run{push.evidence->commit, decision.steps[step].tests.value_or(TestChoice())};
      run.inputs = &push;
      run.has_tests = run.choice.total() > 0 && run.choice.suite.problem.empty();
      run.is_untouched = own.status.usable() && results.skip(step);
      run.absent = tests_with(facts, own.index, facts.who(Fact::Trait, evidence::kLeftOutTest));
      run.surprising = tests_with(facts, own.index, facts.who(Fact::Trait, evidence::kSurprised));
      for (const auto& row : facts.names(Fact::Trait, evidence::kGround)) {
        if (facts.who(row).test(own.index)) run.grounds.emplace_back(row.name);
      }
      if (facts.who(Fact::Trait, evidence::kSurprised, evidence::kAnyName).test(own.index))
        run.grounds.clear();
      all[step].push_back(std::move(run));
    }
  }
  return all;
}

// The job compares its packages with both recordings' at once. None if they differ in a version.
std::optional<Strings> packages_of_both(const Strings& ground, const Strings& push) {
  if (ground.empty() || push.empty()) return ground.empty() ? push : ground;
  Strings all;
  for (const std::string& one : ground) {
    for (const std::string& other : push) {
      const auto own = split(one, ",");
      std::set<std::string> both(own.begin(), own.end());
      const auto is_other_version = [&](std::string_view package) {
        const std::string name = std::string(package.substr(0, package.find("=="))) + "==";
        return !has(own, package) && any(own, [&](auto& each) { return each.starts_with(name); });
      };
      const auto theirs = split(other, ",");
      if (any(theirs, is_other_version)) continue;
      both.insert(theirs.begin(), theirs.end());
      all.push_back(join({both.begin(), both.end()}, ","));
    }
  }
  return all.empty() ? std::nullopt : std::optional(all);
}

Strings united(const Strings& one, const Strings& other) {
  std::set<std::string> both(one.begin(), one.end());
  both.insert(other.begin(), other.end());
  return {both.begin(), both.end()};
}

// The writes that one recording has, though the other ran a test that made them and saw none.
Strings writes_lost(const TestChoice& earlier, const Run& run) {
  const evidence::StoredFacts& facts = earlier.evidence->facts;
  std::set<uint64_t> absent;
  for (const size_t test : run.absent.members()) absent.insert(run.choice.suite.tests[test].digest);
  const auto& tests = earlier.evidence->recordings[earlier.recording].suite->tests;
  const size_t first = facts.bits_of_tests(earlier.recording).first;
  Bitmap ran;
  for (size_t test = 0; test < tests.size(); ++test) {
    if (!absent.contains(tests[test].digest)) ran.set(first + test);
  }
  const Strings list = expected_writes(*run.choice.evidence, run.choice.recording, "");
  const std::set<std::string_view> kept(list.begin(), list.end());
  Strings lost;
  for (const auto& write : facts.names(Fact::ExpectedWrite, "")) {
    if (!kept.contains(write.name) && facts.who(write).intersects(ran))
      lost.emplace_back(write.name);
  }
  return lost;
}

// A ground's choice of tests, while the pushes are laid over it from the latest on.
class Layers {
 public:
  explicit Layers(TestChoice ground) : choice_(std::move(ground)) {
    for (size_t test = 0; test < choice_.total(); ++test)
      indexes_.emplace(choice_.suite.tests[test].digest, test);
  }

  void add(const Run& run) {
    if (!run.has_tests) return;
    const auto installed = packages_of_both(choice_.installed, run.choice.installed);
    const bool counts = !run.choice.all && run.grounds == Strings{choice_.ground} && installed;
    TestSet fresh = counts ? run.choice.left_out - run.surprising : TestSet();
    bool spares_any = false;
    for (const size_t own : (TestSet::range(0, run.choice.total()) - run.absent).members()) {
      const evidence::Test& test = run.choice.suite.tests[own];
      // A push that does not count has no say, except that a failure is never forgotten.
      if ((!counts && !run.choice.failed.test(own)) || !judged_.insert(test.digest).second)
        continue;
      if (fresh.test(own)) {
        spare(run, own);
        spares_any = true;
      } else if (const auto found = indexes_.find(test.digest); found != indexes_.end()) {
        again_.set(found->second);
        if (run.choice.failed.test(own)) choice_.failed.set(found->second);
      }
    }
    if (!spares_any) return;
    sparing_.push_back(&run);
    add_checks(run, *installed);
    run_returned_writers(run);
  }

  TestChoice finish() && {
    const std::vector<size_t> again = (again_ & choice_.left_out).members();
    choice_.left_out = choice_.left_out - again_;
    choice_.left_out |= choice_.passed;
    for (TestChoice::Group& group : choice_.groups)
      std::erase_if(group.tests, [&](uint32_t test) { return choice_.passed.test(test); });
    std::erase_if(choice_.groups, [](auto& group) { return group.tests.empty(); });
    if (!again.empty())
      choice_.groups.push_back(
          {{Code::Unproven, "", "it ran for an earlier push, and has not passed as it is now"},
           {again.begin(), again.end()}});
    for (const auto& [module, writes] : writes_of_imports_) {
      const Strings old = expected_writes(*choice_.evidence, choice_.recording, module);
      const std::set<std::string_view> gone(old.begin(), old.end());
      std::erase_if(choice_.expected,
                    [&](const std::string& write) { return gone.contains(write); });
      choice_.expected = united(choice_.expected, writes);
    }
    doubt_lost_writes();
    return std::move(choice_);
  }

 private:
  // A test that passed while a write was not being made may fail once it is made again.
  void doubt_lost_writes() {
    Strings marks;
    for (const Run* run : sparing_) {
      Strings lost = writes_lost(choice_, *run);
      for (const Run* other : sparing_) {
        if (other != run) lost = united(lost, writes_lost(other->choice, *run));
      }
      for (const std::string& write : lost) marks.push_back(evidence::job_digest("lost " + write));
    }
    choice_.expected = united(choice_.expected, marks);
  }

  // One that the push lacked, and that is back, may leave its state for a test that passed without.
  void run_returned_writers(const Run& run) {
    std::set<uint64_t> known;
    for (const evidence::Test& test : run.choice.suite.tests) known.insert(test.digest);
    for (size_t test = 0; test < choice_.total(); ++test) {
      const evidence::Test& each = choice_.suite.tests[test];
      if (each.leaves != evidence::Leaves::Nothing && !known.contains(each.digest))
        again_.set(test);
    }
  }

  void spare(const Run& run, size_t own) {
    const evidence::Test& test = run.choice.suite.tests[own];
    const auto [slot, is_new] = indexes_.try_emplace(test.digest, choice_.total());
    if (is_new) choice_.suite.tests.push_back(test);
    evidence::Leaves& leaves = choice_.suite.tests[slot->second].leaves;
    leaves = std::max(leaves, test.leaves);
    choice_.passed.set(slot->second);
    if (run.choice.importers.test(own)) choice_.importers.set(slot->second);
    if (run.choice.fillers.test(own)) choice_.fillers.set(slot->second);
  }

  // The job must also notice what is new since that push, though the ground's plan allows for it.
  void add_checks(const Run& run, const Strings& installed) {
    const TestChoice& theirs = run.choice;
    choice_.suite.runners = std::min(choice_.suite.runners, theirs.suite.runners);
    choice_.installed = installed;
    choice_.reached = united(choice_.reached, theirs.reached);
    choice_.may_raise = united(choice_.may_raise, theirs.may_raise);
    std::erase_if(choice_.assumed, [&](auto& name) { return !has(theirs.assumed, name); });
    choice_.expected = united(
        choice_.expected, expected_writes(*theirs.evidence, theirs.recording, "", run.surprising));
    for (const std::string& path : choice_.may_raise) {
      const std::string module(whittle::name_of(path));
      if (theirs.evidence->facts.who(Fact::Imported, path).test(theirs.recording))
        writes_of_imports_.try_emplace(module,
                                       expected_writes(*theirs.evidence, theirs.recording, module));
    }
  }

  TestChoice choice_;
  std::unordered_map<uint64_t, size_t> indexes_;
  std::set<uint64_t> judged_;
  TestSet again_;
  std::vector<const Run*> sparing_;  // the pushes for whose sake some test is left out
  std::map<std::string, Strings> writes_of_imports_;  // by a module's name, as they last were
};

TestChoice with_pushes(TestChoice ground, std::span<const Run> runs) {
  Layers layers(std::move(ground));
  for (const Run& run : runs) layers.add(run);
  return std::move(layers).finish();
}

// True if the step would run just what it did then, on the same code.
bool would_repeat(const Run& run, const std::optional<TestChoice>& choice) {
  if (!run.is_untouched || !run.absent.any()) return run.is_untouched;
  if (!choice || choice->all || run.grounds != Strings{choice->ground}) return false;
  std::set<uint64_t> left_out;
  for (const size_t test : choice->left_out.members())
    left_out.insert(choice->suite.tests[test].digest);
  const auto runs_now = [&](size_t test) {
    return !left_out.contains(run.choice.suite.tests[test].digest);
  };
  // It may have spared itself an import, which can now fail or bring new tests.
  const auto was_not_imported = [&](const lang::FileImpact& file) {
    return choice->evidence->facts.who(Fact::Imported, file.change.path).test(choice->recording) &&
           !run.choice.evidence->facts.who(Fact::Imported, file.change.path)
                .test(run.choice.recording);
  };
  return !any(run.absent.members(), runs_now) && !any(run.inputs->change.files, was_not_imported);
}

}  // namespace

std::map<size_t, std::string> spare_passed(const Inputs& inputs, Decision& decision) {
  std::map<size_t, std::string> done;
  const auto all = runs_by_step(inputs, decision);
  for (size_t step = 0; step < all.size(); ++step) {
    const std::vector<Run>& runs = all[step];
    std::optional<TestChoice>& choice = decision.steps[step].tests;
    if (runs.empty()) continue;
    if (choice && !choice->all) choice = with_pushes(std::move(*choice), runs);
    if (const auto whole = std::ranges::find_if(runs, &Run::is_whole);
        choice && whole != runs.end()) {
      TestChoice ground = whole->choice;
      ground.ground = whole->commit;
      ground.passed = ground.left_out;
      TestChoice other = with_pushes(std::move(ground), {runs.begin(), whole});
      if (choice->all || other.milliseconds(false) <= choice->milliseconds(false))
        choice = std::move(other);
    }
    if (would_repeat(runs.front(), choice)) done[step] = runs.front().commit;
  }
  return done;
}

}  // namespace whittle::select
