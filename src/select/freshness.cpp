// Evidence is of one commit, and a pull request's base is another. The changes between the two are
// the drift. If the drift changed something that a step used, the step may now use more than its
// recording shows. So a recording is fresh just when its step could be skipped for the drift, and a
// test is fresh just when it could be left out for it. Both are asked of evaluate().
//
// Work that is not fresh passed at the base, like all of main. So it must run only for a change
// that it could have come to use.
//
// `test_add` entered `add` on Monday. On Tuesday, main makes `add` call `round`. On Wednesday a
// pull request edits `round`, which the recording never saw. The drift hits `test_add` through
// `add`, and that mentions `round`, so it runs. For an edit of `sub` it is left out.
#include "select/freshness.h"

#include <fmt/core.h>

#include "select/results.h"

namespace whittle::select {
namespace {

constexpr const char* kNoSuite = "its tests were not recorded";

// Why none of the step's tests can be left out, whatever changed; or "".
std::string suite_problem(const Inputs& inputs, const StepRecordings& recorded, size_t step) {
  const OwnRecording& own = recorded.own(step);
  const auto& suite = own.recording->suite;
  if (applies(Rule::SuiteFlawed, suite && !suite->problem.empty())) return suite->problem;
  if (applies(Rule::TestsOfUnusableRecording, !own.status.usable())) return own.status.cause;
  if (!suite) return kNoSuite;
  const auto failed = [&](size_t producer) {
    const OwnRecording& theirs = recorded.own(producer);
    return theirs.status.usable() && !theirs.recording->problem.empty();
  };
  const bool measures = recorded.consumers(step).any() &&
                        recorded.saw(step, evidence::Fact::ModuleLoaded, "coverage.collector");
  const auto rule = first_of(
      {{Rule::CoverageDataUsedLater, measures},
       {Rule::ProducerFailed, any(inputs.pipeline.steps[step].order.producers.members(), failed)}});
  return rule ? sentence(*rule) : "";
}

// What each recording would be good for if there were no drift.
std::vector<Freshness> before_drift(const Inputs& inputs, const Strings& expired, Subject subject) {
  std::vector<Freshness> all;
  all.reserve(expired.size());
  for (const std::string& why : expired)
    all.push_back({subject == Subject::Steps ? why : kNoSuite});
  if (subject == Subject::Steps) return all;
  const StepRecordings recorded(inputs, expired, subject);
  for (size_t step = 0; step < inputs.pipeline.steps.size(); ++step) {
    const OwnRecording& own = recorded.own(step);
    if (own.recording == nullptr) continue;
    Freshness& fresh = all[own.index] = {suite_problem(inputs, recorded, step)};
    for (size_t i = 0; fresh.problem.empty() && i < own.recording->suite->tests.size(); ++i) {
      if (!applies(Rule::TestDidNotPass, !own.recording->suite->tests[i].passed))
        fresh.tests.set(i);
    }
  }
  return all;
}

// Why the drift would run the step, or all its tests; or "".
std::string drift_problem(const StepResults& results, size_t step, Subject subject) {
  const bool tests = subject == Subject::Tests;
  if (!applies(Rule::StepDrifted,
               tests ? results.all_tests(step).has_value() : !results.skip(step)))
    return "";
  const Reason reason = tests ? *results.all_tests(step) : results.reasons(step).front();
  if (reason.path.empty()) return reason.detail;
  return reason.path + (tests ? " changed since its tests were recorded" : " changed since");
}

// Who read or found a drifted file that may name any code, such as a script or a table of classes.
Bitmap readers_of_drift(const Inputs& inputs, const ChangeSet& drift, Subject subject) {
  Bitmap readers;
  for (const lang::FileImpact& file : drift.files) {
    const evidence::StoredFacts& facts = inputs.evidence->facts;
    const Change& change = file.change;
    // A build file may give the step other commands, but each test stays what it was.
    if (file.file_kind == lang::FileKind::Compiled || file.packages ||
        (subject == Subject::Tests && inputs.config.run_all.names(change) != nullptr))
      continue;
    readers |= facts.who(evidence::Fact::Read, change.path);
    for (const std::string_view reader : {std::string_view(), evidence::kOfRunner}) {
      if (!file.by_key) readers |= facts.who(evidence::Fact::Settings, change.path, reader);
    }
    // The reach of a new file of tests is known from its code.
    if (change.added() && !file.holds_tests && !inputs.config.ignores(change.path)) {
      for (const lang::Touch& touch : file.touches) {
        if (touch.fact == evidence::Fact::Listed) readers |= facts.who(touch.fact, touch.subject);
      }
    }
  }
  return applies(Rule::DriftedFileRead) ? readers : Bitmap();
}

// The recordings and tests whose drift may have brought them to use the change. None for all.
std::optional<Bitmap> within_reach(const Inputs& inputs) {
  if (applies(Rule::DriftNotKnownToPass,
              inputs.request.base_may_have_failed || inputs.request.is_recorded))
    return std::nullopt;
  Bitmap found;
  for (const lang::FileImpact& file : inputs.change.files) {
    const std::string& path = file.change.path;
    if (file.could_use && applies(Rule::DriftMayReach)) found |= *file.could_use;
    if (file.could_use || inputs.change.pipeline_files.contains(path)) continue;
    // Code that has come to name any other file is among the file's touches.
    const bool is_code = file.file_kind == lang::FileKind::Module || !file.builds.empty();
    const auto is_used = [&](const lang::Touch& touch) {
      return inputs.evidence->facts.who(touch.fact, touch.subject, touch.name).any() &&
             (touch.fact == evidence::Fact::Launched ||
              touch.fact == evidence::Fact::EnteredPatched);
    };
    const bool matters =
        inputs.is_lenient() ? is_code && !any(file.touches, is_used) : !inputs.config.ignores(path);
    if (applies(Rule::DriftMayReachAnyFile, matters)) return std::nullopt;
  }
  return found;
}

// A test within reach may hand what it holds to any later one that can see what it leaves.
TestSet out_of_reach(const Inputs& inputs, size_t recording, const Bitmap& reach) {
  const auto& tests = inputs.evidence->recordings[recording].suite->tests;
  const auto ids = inputs.evidence->ids_of_tests(recording);
  const size_t first = inputs.evidence->facts.bits_of_tests(recording).first;
  std::set<std::string_view> files;
  TestSet found;
  for (size_t i = 0; i < tests.size(); ++i) {
    const std::string_view file = ids[i].substr(0, ids[i].find("::"));
    if (!reach.test(first + i)) {
      if (!files.contains(file)) found.set(i);
    } else if (!inputs.is_lenient() &&
               applies(Rule::ReachIsHandedOn, tests[i].leaves != evidence::Leaves::Nothing)) {
      // With several processes, the order of the recording is not that of the next run.
      if (tests[i].leaves == evidence::Leaves::State) return {};
      files.insert(file);
    }
  }
  return found;
}

}  // namespace

std::string expiry(const Inputs& inputs, const std::string& commit, int64_t time) {
  const auto drift = inputs.drifts.find(commit);
  if (drift == inputs.drifts.end())
    return applies(Rule::CommitMissing) ? sentence(Rule::CommitMissing) : "";
  const int64_t days = inputs.config.evidence.max_days;
  const auto old = [&](int64_t date) { return std::abs(inputs.base_time - date) > days * 86400; };
  const auto rule = first_of(
      {{Rule::CommitTooOld, old(drift->second.time)}, {Rule::RunTooOld, time != 0 && old(time)}});
  return rule ? fmt::format("it was made over {} days from the base", days) : "";
}

std::string outdated(const Inputs& inputs, size_t index) {
  const evidence::BuildMap& map = inputs.evidence->maps[index];
  const auto drift = inputs.drifts.find(map.commit);
  if (!map.problem.empty()) return map.problem;
  if (drift == inputs.drifts.end())
    return applies(Rule::MapCommitMissing) ? sentence(Rule::MapCommitMissing) : "";
  const ChangeSet& changes = drift->second.changes;
  for (const lang::FileImpact& file : changes.files) {
    const Change& change = file.change;
    const auto feeds = [&](auto& image) {
      return input_of(inputs.config, *image, change).has_value();
    };
    const auto use = changes.ci_uses.find(change.path);
    if (first_of(
            {{Rule::MapSourceDrifted, any(file.builds, [&](auto& b) { return b.map == index; })},
             {Rule::MapLacksNewSource,
              change.added() && file.file_kind == lang::FileKind::Compiled},
             {Rule::MapImageDrifted, any(changes.images, feeds)},
             {Rule::MapConfigDrifted, changes.config_files.contains(change.path)},
             {Rule::MapCiScriptDrifted,
              use != changes.ci_uses.end() && use->second.kind == CiScriptUse::Kind::Certain},
             {Rule::MapBuildFileDrifted, inputs.config.run_all.names(change) != nullptr}}))
      return change.path + " changed since it was made";
  }
  return "";
}

std::vector<Freshness> freshness(const Inputs& inputs, Subject subject) {
  if (inputs.evidence == nullptr) return {};
  const auto& recordings = inputs.evidence->recordings;
  Strings expired;
  for (const auto& recording : recordings)
    expired.push_back(expiry(inputs, recording.commit, recording.made_time));
  std::vector<Freshness> all = before_drift(inputs, expired, subject);
  for (const auto& [commit, drift] : inputs.drifts) {
    Strings stale = expired;  // while this commit's recordings are taken to be fresh
    RecordingSet asked;
    for (size_t i = 0; i < recordings.size(); ++i) {
      if (recordings[i].commit != commit) {
        if (applies(Rule::ProducerOfOtherCommit)) stale[i] = sentence(Rule::ProducerOfOtherCommit);
      } else if (all[i].problem.empty() && inputs.pipeline.index.contains(recordings[i].step)) {
        asked.set(i);
      }
    }
    if (drift.changes.empty() || !asked.any()) continue;
    const StepRecordings recorded(inputs, stale, subject);
    const StepResults results = evaluate({inputs, drift.changes, recorded, true});
    EvidenceTestSet hit;
    for (const auto& touched : results.touched_tests) hit |= touched.tests;
    const Bitmap readers = readers_of_drift(inputs, drift.changes, subject);
    for (const size_t i : asked.members()) {
      const size_t step = inputs.pipeline.index.at(recordings[i].step);
      Freshness& fresh = all[i];
      const TestSet passed = fresh.tests;
      if (applies(Rule::TestDrifted, hit.any())) fresh.tests = passed - recorded.in_suite(i, hit);
      fresh.problem = drift_problem(results, step, subject);
      if (!fresh.problem.empty()) fresh.tests = {};
      if (applies(Rule::JobDrifted, results.of(step).is_other_job)) continue;
      fresh.is_bounded = subject == Subject::Tests || !readers.test(i);
      fresh.bounded = passed - fresh.tests - recorded.in_suite(i, EvidenceTestSet(readers));
    }
  }
  return all;
}

std::vector<Freshness> freshness_for_change(const Inputs& inputs, Subject subject) {
  std::vector<Freshness> all = freshness(inputs, subject);
  const auto reach =
      any(all, [](auto& fresh) { return fresh.is_bounded; }) ? within_reach(inputs) : std::nullopt;
  for (size_t i = 0; reach && i < all.size(); ++i) {
    Freshness& fresh = all[i];
    if (!fresh.is_bounded || (subject == Subject::Steps && reach->test(i))) continue;
    fresh.problem.clear();
    if (subject == Subject::Tests) fresh.out_of_reach = out_of_reach(inputs, i, *reach);
    fresh.tests |= fresh.bounded & fresh.out_of_reach;
  }
  return all;
}

Strings problems(const std::vector<Freshness>& all) {
  Strings found;
  for (const Freshness& fresh : all) found.push_back(fresh.problem);
  return found;
}

}  // namespace whittle::select
