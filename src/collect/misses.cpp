#include "collect/misses.h"

#include <fmt/core.h>

#include "base/unicode.h"
#include "evidence/format.h"
#include "plan/change_sets.h"
#include "plan/gather.h"
#include "select/freshness.h"
#include "select/select.h"
#include "select/tests.h"

namespace whittle::collect {
namespace {

using evidence::Miss;
using evidence::Recording;

constexpr size_t kMostSuspects = 300;

std::optional<size_t> index_in(const evidence::Generation& generation, const std::string& step,
                               const std::string& variant) {
  for (size_t i = 0; i < generation.recordings.size(); ++i) {
    const Recording& recording = generation.recordings[i];
    if (recording.step == step && recording.variant == variant &&
        (recording.covers & evidence::kTraceOnly) == 0)
      return i;
  }
  return std::nullopt;
}

std::string first_few(const Strings& names) {
  constexpr size_t kShown = 5;
  if (names.size() <= kShown) return join(names, ", ");
  return fmt::format("{} and {} more", join({names.begin(), names.begin() + kShown}, ", "),
                     names.size() - kShown);
}

// Holds the commits since the work last ran against what its failing run was seen to use.
class MissExplainer {
 public:
  MissExplainer(const evidence::Evidence& older, const evidence::Evidence& now,
                plan::Project& project)
      : older_(older), now_(now), project_(project) {}

  // "" if it was no miss.
  std::string account(Miss& miss, bool had_drifted) {
    const Recording& was = older_.recordings[index_in(older_, miss.step, miss.variant).value_or(0)];
    const size_t index = index_in(now_, miss.step, miss.variant).value_or(0);
    const Strings ids = mark_failed(miss, index);
    const std::string what = ids.empty() ? "it failed" : first_few(ids) + " failed";
    Strings commits;
    std::set<std::string> paths;
    const git::Repository& repository = project_.checkout.opened();
    for (std::string id = now_.commit; commits.size() < kMostSuspects;) {
      const git::Repository::Commit* commit = repository.commit(id);
      // Tests that were carried forward are as old as their recording's date, whatever ran since.
      if (commit == nullptr || commit->parents.empty() ||
          repository.commit(commit->parents.front()) == nullptr ||
          (id == was.made_at && commit->time <= was.made_time) || commit->time < was.made_time)
        break;
      commits.push_back(fmt::format("{} ({})", id.substr(0, 12), shorten(commit->subject, 60)));
      Warnings ignored;
      for (const lang::FileImpact& file :
           plan::changes_between(project_, commit->parents.front(), id, {&now_}, ignored).files) {
        paths.insert(file.change.path);
        const lang::Touch* link = link_to(file);
        if (link == nullptr) continue;
        if (had_drifted && !was_left_out(miss, commit->parents.front(), id)) return "";
        miss.paths = {file.change.path};
        return fmt::format("{} after {}, which changed {}; its recording did not show that it {}",
                           what, commits.back(), file.change.path, link->detail);
      }
      id = commit->parents.front();
    }
    if (had_drifted) return "";  // it ran for each change that it is known to use
    miss.paths = {paths.begin(), paths.end()};
    return fmt::format(
        "{} after {}, and was not seen to use any of {}; it uses one in a way that is not "
        "recorded, or depends on "
        "something outside the repository, or is flaky",
        what, commits.empty() ? "no new commit" : first_few(commits),
        paths.empty() ? "their files" : first_few(miss.paths));
  }

 private:
  // By the decision that the earlier evidence gave for that commit.
  bool was_left_out(const Miss& miss, const std::string& base, const std::string& commit) {
    Warnings ignored;
    project_.move_to(commit);
    const plan::GatherRequest question{
        base, &older_, {.level = pipeline::kHighestLevel, .variant = miss.variant}};
    const select::Decision decision = select::decide(plan::gather(project_, question, ignored));
    const auto step = std::ranges::find(decision.steps, miss.step, &select::StepDecision::key);
    if (step == decision.steps.end()) return false;
    if (!step->run || !step->tests || miss.tests.empty()) return !step->run;
    const auto is_left_out = [&](uint64_t digest) {
      return any(step->tests->left_out.members(),
                 [&](size_t test) { return step->tests->suite.tests[test].digest == digest; });
    };
    // One failing test would have been enough.
    return std::ranges::all_of(miss.tests, is_left_out);
  }

  // Returns the ids of the tests.
  Strings mark_failed(const Miss& miss, size_t index) {
    failed_ = {};
    if (miss.tests.empty()) failed_.set(index);
    Strings names;
    const auto& suite = now_.recordings[index].suite;
    const auto ids = now_.ids_of_tests(index);
    const std::set<uint64_t> digests(miss.tests.begin(), miss.tests.end());
    for (size_t i = 0; suite && i < suite->tests.size(); ++i) {
      if (!digests.contains(suite->tests[i].digest)) continue;
      failed_.set(now_.facts.bits_of_tests(index).first + i);
      names.emplace_back(ids[i]);
    }
    return names;
  }

  const lang::Touch* link_to(const lang::FileImpact& file) const {
    for (const lang::Touch& touch : file.touches) {
      if (touch.unless_covered == 0 &&
          failed_.intersects(touch.recordings
                                 ? *touch.recordings
                                 : now_.facts.who(touch.fact, touch.subject, touch.name)))
        return &touch;
    }
    return nullptr;
  }

  const evidence::Evidence& older_;
  const evidence::Evidence& now_;
  plan::Project& project_;
  Bitmap failed_;  // the recording, or its tests
};

// The digests of those of the earlier tests that failed now.
std::vector<uint64_t> failed_among(const Recording& was, const select::TestSet& fresh,
                                   const Recording& now) {
  std::set<uint64_t> excused;
  for (const size_t index : was.suite ? fresh.members() : std::vector<size_t>())
    excused.insert(was.suite->tests[index].digest);
  std::vector<uint64_t> digests;
  for (const evidence::Test& test : now.suite ? now.suite->tests : std::vector<evidence::Test>()) {
    if (test.failed && excused.contains(test.digest)) digests.push_back(test.digest);
  }
  return digests;
}

}  // namespace

std::vector<Failure> find_failures(select::Inputs inputs, const evidence::EvidenceBuilder& draft) {
  const evidence::Evidence& older = *inputs.evidence;
  std::vector<Failure> failures;
  for (const Recording& now : draft.recordings) {
    const auto index = index_in(older, now.step, now.variant);
    if (now.flaw != evidence::UnusableReason::JobFailed || !index) continue;
    const Recording& was = older.recordings[*index];
    // It passed at this very commit, so no skip is to blame.
    if (was.made_at == draft.commit && was.made_time == now.made_time) continue;
    inputs.request.variant = now.variant;
    Miss miss{now.step, now.variant, draft.definitions.at(now.step), now.made_time, ""};
    if (was.suite && now.suite && any(now.suite->tests, [](auto& test) { return test.failed; })) {
      const select::Freshness fresh = select::freshness(inputs, select::Subject::Tests)[*index];
      for (const bool drifted : {false, true}) {
        miss.tests = failed_among(was, drifted ? fresh.bounded : fresh.tests, now);
        if (!miss.tests.empty()) failures.push_back({miss, drifted});
      }
    } else if (was.problem.empty()) {
      const select::Freshness fresh = select::freshness(inputs, select::Subject::Steps)[*index];
      if (fresh.problem.empty() || fresh.is_bounded)
        failures.push_back({miss, !fresh.problem.empty()});
    }
  }
  return failures;
}

std::vector<Miss> account_for(const std::vector<Failure>& failures, const evidence::Evidence& older,
                              const evidence::EvidenceBuilder& draft, plan::Project& project) {
  std::vector<Miss> misses;
  if (failures.empty()) return misses;
  const evidence::Evidence now = evidence::decode(evidence::encode(draft));
  for (auto [miss, had_drifted] : failures) {
    try {
      miss.account = MissExplainer(older, now, project).account(miss, had_drifted);
    } catch (const Error& error) {
      miss.account = fmt::format("it failed at {}, and the commits before cannot be judged: {}",
                                 draft.commit.substr(0, 12), error.what());
    }
    if (!miss.account.empty()) misses.push_back(std::move(miss));
  }
  return misses;
}

std::string name_of_miss(const Miss& miss, const std::string& commit) {
  return valid_utf8(fmt::format("{} at {}", miss.step, commit.substr(0, 12)));
}

Strings find_flaky(const evidence::Evidence* older, evidence::EvidenceBuilder& draft) {
  Strings names;
  for (size_t i = 0; i < draft.recordings.size(); ++i) {
    const Recording& now = draft.recordings[i];
    const auto index = older != nullptr ? index_in(*older, now.step, now.variant) : std::nullopt;
    const bool failed_before =
        index && older->recordings[*index].made_at == draft.commit &&
        older->recordings[*index].flaw == evidence::UnusableReason::JobFailed;
    std::set<uint64_t> failed;
    if (failed_before && older->recordings[*index].suite) {
      const Bitmap who = older->facts.who(evidence::Fact::Trait, evidence::kFailedTest);
      for (const size_t test : select::tests_with(older->facts, *index, who).members())
        failed.insert(older->recordings[*index].suite->tests[test].digest);
    }
    std::set<uint64_t> flaky;
    for (size_t test = 0; now.suite && test < now.suite->tests.size(); ++test) {
      const evidence::Test& own = now.suite->tests[test];
      if (!own.flaky && !(own.passed && failed.contains(own.digest))) continue;
      flaky.insert(own.digest);
      names.push_back(valid_utf8(now.step + ": " + draft.test_ids[i][test]));
    }
    const bool passes = now.flaw != evidence::UnusableReason::JobFailed;
    if (flaky.empty() && passes && (now.flaky || failed_before))
      names.push_back(valid_utf8(now.step));
    std::erase_if(draft.misses, [&](const Miss& miss) {
      const auto is_flaky = [&](uint64_t digest) { return flaky.contains(digest); };
      const bool goes = failed_before && miss.step == now.step && miss.variant == now.variant &&
                        miss.time == draft.time &&
                        (miss.tests.empty() ? passes : std::ranges::all_of(miss.tests, is_flaky));
      if (goes) week_of(draft.ledger, miss.time).misses.erase(name_of_miss(miss, draft.commit));
      return goes;
    });
  }
  return names;
}

void apply_misses(evidence::EvidenceBuilder& draft, int64_t now, int days) {
  std::erase_if(draft.misses, [&](const Miss& miss) {
    const auto definition = draft.definitions.find(miss.step);
    return definition == draft.definitions.end() || definition->second != miss.definition ||
           now - miss.time > int64_t{days} * 24 * 60 * 60;
  });
  for (const Miss& miss : draft.misses) {
    const auto index = index_in(draft, miss.step, miss.variant);
    if (!index) continue;
    const std::set<uint64_t> digests(miss.tests.begin(), miss.tests.end());
    const auto& suite = draft.recordings[*index].suite;
    Bitmap tests;
    for (size_t i = 0; suite && i < suite->tests.size(); ++i) {
      if (digests.empty() || digests.contains(suite->tests[i].digest)) tests.set(i);
    }
    for (const std::string& path : miss.paths) {
      draft.facts.at(evidence::Fact::Read, path).set(*index);
      draft.test_facts.add(*index, evidence::Fact::Read, path, "", tests);
    }
  }
}

report::Summary summarise(const std::vector<Miss>& misses) {
  report::Summary::List list{"Missed", {}, true};
  for (const Miss& miss : misses) list.rows.push_back({miss.step, miss.account});
  return {
      "Work failed that whittle would have left out",
      {"It runs for every change until it passes. Then it runs for any change of these files, "
       "until its step is edited or max_days pass",
       "If it uses a file in a way that is not recorded, list that file under the step's `watch`"},
      {},
      {list}};
}

}  // namespace whittle::collect
