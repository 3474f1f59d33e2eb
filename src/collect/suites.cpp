#include "collect/suites.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/path.h"
#include "recorder/format.h"

namespace whittle::collect {

TestRun::TestRun(std::string_view fields, std::string_view test_id) : id(test_id) {
  const auto words = split(fields, " ");
  if (words.size() != 5 ||
      std::from_chars(words[0].begin(), words[0].end(), digest, 16).ptr != words[0].end())
    throw Error("a test's record is malformed");
  const auto number = [&](size_t at, int64_t most) {
    return std::clamp<int64_t>(parse_int(words[at]).value_or(0), 0, most);
  };
  scope = static_cast<uint64_t>(number(1, INT64_MAX));
  outcome = words[2] == kWordPassed && scope != 0 ? Outcome::Passed
            : words[2] == kWordFailed             ? Outcome::Failed
            : words[2] == kWordSkipped            ? Outcome::Skipped
            : words[2] == kWordElsewhere          ? Outcome::Elsewhere
            : words[2] == kWordLeftOut            ? Outcome::LeftOut
                                                  : Outcome::NotRun;
  milliseconds = static_cast<uint32_t>(number(3, INT32_MAX));
  static_assert(static_cast<int>(evidence::Leaves::StateInFile) == kLeavesForItsFile &&
                static_cast<int>(evidence::Leaves::State) == kLeavesForAll);
  leaves = static_cast<evidence::Leaves>(number(4, kLeavesForAll));
}

void SuiteTally::mark_unusable(const std::string& why) {
  if (suite_.problem.empty()) suite_.problem = why;
}

size_t SuiteTally::add(const TestRun& run) {
  const auto [slot, inserted] = indexes_.try_emplace(run.digest, ids_.size());
  if (inserted) {
    suite_.tests.push_back({.digest = run.digest, .passed = true});
    ids_.emplace_back(run.id);
  }
  if (run.outcome == TestRun::Outcome::Elsewhere) return slot->second;
  owned_.set(slot->second);
  if (run.outcome != TestRun::Outcome::NotRun)
    (run.outcome == TestRun::Outcome::Skipped ? any_skipped : any_ran) = true;
  if (run.outcome == TestRun::Outcome::LeftOut) {
    left_out_.set(slot->second);
    return slot->second;
  }
  ran_.set(slot->second);
  evidence::Test& test = suite_.tests[slot->second];
  test.passed = test.passed && run.outcome == TestRun::Outcome::Passed;
  test.milliseconds += run.milliseconds;
  test.leaves = std::max(test.leaves, run.leaves);
  return slot->second;
}

void SuiteTally::add(const RecordingFile& file) {
  if (!file.tests) return mark_unusable("one of its jobs was recorded without its tests");
  wanted_ = true;
  std::set<std::string_view> started;
  std::set<std::string_view> ended;
  Bitmap collected;
  Outcomes& outcomes = attempts_[{file.shard, file.job}][file.attempt];
  file.for_each([&](char kind, std::string_view first, std::string_view text) {
    if (kind == kRecordTest) {
      const TestRun run(first, text);
      const size_t test = add(run);
      collected.set(test);
      if (run.outcome == TestRun::Outcome::Passed) outcomes.passed.set(test);
      if (run.outcome == TestRun::Outcome::Failed) outcomes.failed.set(test);
    }
    if (kind == kRecordSurprise) surprising_.emplace(text);
    if (kind == kRecordDivided) divided_.emplace(text);
    if (kind == kRecordRunner) (first == kWordEnded ? ended : started).insert(text);
    if (kind == kRecordNoTests) mark_unusable(std::string(text));
  });
  has_several_runners_ = has_several_runners_ || started.size() > 1;
  grounds_.insert(file.ground);
  if (file.every_line)
    mark_unusable(
        "its result may depend on all its tests, as under a coverage threshold or a check of its "
        "report");
  // Any test may have caused that, and not only one that failed.
  if (file.crashed && !started.empty() && started == ended)
    mark_unusable("it crashed after its tests had ended");
  if (file.passed && started == ended) {
    collected_.push_back(std::move(collected));
    return;
  }
  uint32_t whole = 0;
  while (ended.contains(std::to_string(whole + 1))) ++whole;
  suite_.runners = std::min(suite_.runners, whole);
}

void SuiteTally::follow_output(const RecordingFile& file, const Strings& show_output) {
  if (!file.tests) return;
  std::set<std::string, std::less<>> names;
  std::set<std::string> logs;
  file.for_each([&](char kind, std::string_view /*first*/, std::string_view text) {
    if (kind == kRecordOutputReader && !has(show_output, text))
      mark_unusable(fmt::format("{} reads what its tests print, and may count them", text));
    if (kind != kRecordTestLog) return;
    logs.insert(clamped_path(text));
    names.emplace(name_of(text));
  });
  if (logs.empty()) return;
  logs_.insert(names.begin(), names.end());
  file.for_each([&](char kind, std::string_view /*first*/, std::string_view path) {
    // A copy may be read under another name.
    const bool takes = kind == kRecordPath || kind == kRecordMoved || kind == kRecordTree;
    if (takes && names.contains(name_of(path)) && logs.contains(clamped_path(path)))
      mark_unusable(fmt::format("it reads {}, and may count the tests there", name_of(path)));
  });
}

void SuiteTally::hand_on(const std::map<size_t, evidence::Leaves>& tests) {
  for (const auto& [index, leaves] : tests)
    suite_.tests[index].leaves = std::max(suite_.tests[index].leaves, leaves);
}

void SuiteTally::tie(std::vector<Bitmap> groups) {
  std::ranges::move(groups, std::back_inserter(tied_));
}

void SuiteTally::mark_failures(evidence::Suite& suite) const {
  for (const auto& [job, attempts] : attempts_) {
    Bitmap failed;
    for (const auto& [attempt, outcomes] : attempts) {
      const Bitmap passed = outcomes.passed - outcomes.failed;
      for (const size_t test : (failed & passed).members()) suite.tests[test].flaky = true;
      failed = failed - passed;
      failed |= outcomes.failed;
    }
    for (const size_t test : failed.members()) suite.tests[test].failed = true;
  }
}

std::pair<std::optional<evidence::Suite>, Strings> SuiteTally::suite_and_ids() const {
  evidence::EvidenceBuilder draft;
  draft.recordings.emplace_back();
  conclude(0, false, draft);
  return {std::move(draft.recordings[0].suite), ids_};
}

void SuiteTally::add_facts(size_t recording, bool is_split,
                           evidence::EvidenceBuilder& draft) const {
  using evidence::Fact;
  const auto add = [&](Fact fact, std::string_view subject, std::string_view name,
                       const Bitmap& tests) {
    draft.facts.at(fact, subject, name).set(recording);
    if (tests.any()) draft.test_facts.add(recording, fact, subject, name, tests);
  };
  for (const Bitmap& group : tied_) add(Fact::Tied, "", ids_[group.members().front()], group);
  for (const std::string& id : divided_) add(Fact::InEveryJob, evidence::kDivided, id, {});
  Bitmap failed;
  Bitmap surprising;
  for (size_t test = 0; test < ids_.size(); ++test) {
    if (draft.recordings[recording].suite->tests[test].failed) failed.set(test);
    if (surprising_.contains(ids_[test])) surprising.set(test);
  }
  if (surprising.any()) add(Fact::Trait, evidence::kSurprised, "", surprising);
  if (surprising_.contains(evidence::kAnyName))
    add(Fact::Trait, evidence::kSurprised, evidence::kAnyName, {});
  for (const std::string& ground : grounds_) add(Fact::Trait, evidence::kGround, ground, {});
  if (failed.any()) add(Fact::Trait, evidence::kFailedTest, "", failed);
  // The first time that a program is found to have cases, only the job that was dealt it has them.
  if (!is_split || any(ids_, [&](const std::string& id) { return divided_.contains(id); })) return;
  Bitmap uneven;
  for (const Bitmap& of_job : collected_) uneven |= Bitmap::range(0, ids_.size()) - of_job;
  for (const size_t test : uneven.members())
    add(Fact::InEveryJob, evidence::kUneven, ids_[test], {});
}

void SuiteTally::conclude(size_t recording, bool is_split, evidence::EvidenceBuilder& draft) const {
  if (!wanted_) return;
  const std::string problem = draft.recordings[recording].problem;
  evidence::Suite& suite = draft.recordings[recording].suite.emplace(suite_);
  draft.test_ids[recording] = ids_;
  for (const size_t test : (Bitmap::range(0, ids_.size()) - owned_).members())
    suite.tests[test].passed = false;
  mark_failures(suite);
  add_facts(recording, is_split, draft);
  if (!suite.problem.empty()) return;
  suite.problem = !problem.empty()     ? problem
                  : suite.runners == 0 ? "its last run was cut short"
                  : ids_.empty()       ? std::string(evidence::kRanNoTests)
                                       : "";
}

}  // namespace whittle::collect
