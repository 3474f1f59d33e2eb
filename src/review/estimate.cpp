#include "review/estimate.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/unicode.h"

namespace whittle::review {

using select::Code;

bool Estimate::runs_everything(const select::StepDecision& step) const {
  return step.run && (tests == 0 || !step.tests || step.tests->all || !step.tests->left_out.any());
}

void Estimate::add(const PastCommit& past, const std::vector<Change>& changes,
                   const select::StepDecision& step) {
  Commit commit{past};
  std::set<std::string> charged;
  double costliest = 0;
  const auto charge = [&](const select::Reason& reason, double count, double duration) {
    const std::string code = report::cause_of(reason, tests > 1 && count > 0.9);
    Cause& cause = causes.try_emplace(code, Cause{code}).first->second;
    cause.duration += duration;
    cause.commits += charged.insert(code).second ? 1 : 0;
    if (!reason.path.empty()) cause.paths[reason.path] += duration;
    commit.reasons.emplace_back(duration, report::describe(reason));
    if (duration > costliest) {
      costliest = duration;
      commit.reason = reason.path.empty() ? reason.detail : reason.path + ": " + reason.detail;
    }
    // Rounding must not lift a sum over the whole.
    commit.tests = std::min(commit.tests + count, 1.0);
    commit.duration = std::min(commit.duration + duration, 1.0);
  };
  // The reasons name only the first few files.
  commit.new_dependencies =
      any(step.reasons, [](auto& reason) { return reason.code == Code::RunAllRule; }) &&
      any(changes, [](const Change& change) { return report::names_dependencies(change.path); });
  if (step.run && (tests == 0 || !step.tests || step.tests->all)) {
    charge(tests > 0 && step.tests && step.tests->all ? *step.tests->all : step.reasons.front(), 1,
           1);
  } else if (step.run) {
    const auto& all = step.tests->suite.tests;
    const auto charge_tests = [&](const select::Reason& reason,
                                  const std::vector<uint32_t>& members) {
      double spent = 0;
      for (const uint32_t test : members) spent += weight_of(all[test]);
      charge(reason, static_cast<double>(members.size()) / static_cast<double>(all.size()),
             spent / weight_of(all));
    };
    // What failed or was skipped in the recording is never left out.
    for (auto [reason, members] : step.tests->groups) {
      if (reason.code == Code::Unproven)
        std::erase_if(members, [&](uint32_t test) { return !all[test].passed; });
      if (!members.empty()) charge_tests(reason, members);
    }
    std::vector<uint32_t> preparing;
    for (const size_t test : step.tests->left_out.members()) {
      if (all[test].leaves == evidence::Leaves::State)
        preparing.push_back(static_cast<uint32_t>(test));
    }
    if (!preparing.empty())
      charge_tests({Code::Dependency, "", "it leaves state that a selected test may need"},
                   preparing);
  }
  std::ranges::stable_sort(commit.reasons, std::greater());
  commit.reasons.resize(std::min<size_t>(commit.reasons.size(), 5));
  commits.push_back(std::move(commit));
}

Estimate::Commit Estimate::mean(bool with_new_dependencies) const {
  Commit sum;
  double count = 0;
  for (const Commit& commit : commits) {
    if (commit.new_dependencies && !with_new_dependencies) continue;
    sum.tests += commit.tests;
    sum.duration += commit.duration;
    sum.floor += commit.floor;
    ++count;
  }
  sum.tests /= std::max(count, 1.0);
  sum.duration /= std::max(count, 1.0);
  sum.floor /= std::max(count, 1.0);
  return sum;
}

std::string Estimate::describe_fixed_cost() const {
  const auto seconds = [](uint64_t time) { return static_cast<double>(time) / 1000; };
  const std::string recorded = fmt::format("{} were recorded, in {:.1f} seconds",
                                           counted(tests, "test"), seconds(milliseconds));
  if (test_milliseconds > milliseconds)
    return recorded + ". They ran side by side, so the time to start and collect is not known";
  return fmt::format(
      "{}. Of that time, {:.1f} seconds went to starting and collecting, which every run pays",
      recorded, seconds(milliseconds - test_milliseconds));
}

double weight_of(const evidence::Test& test) { return test.milliseconds + 0.5; }

double weight_of(const std::vector<evidence::Test>& tests) {
  double sum = 0;
  for (const evidence::Test& test : tests) sum += weight_of(test);
  return sum;
}

std::vector<Estimate::Cause> Estimate::ranked() const {
  std::vector<Cause> list;
  list.reserve(causes.size());
  for (const auto& [code, cause] : causes) list.push_back(cause);
  std::stable_sort(list.begin(), list.end(),
                   [](const Cause& a, const Cause& b) { return a.duration > b.duration; });
  list.resize(std::min<size_t>(list.size(), 8));
  return list;
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

report::Summary summarise(const Estimate& estimate) {
  const Estimate::Commit mean = estimate.mean();
  const size_t count = estimate.commits.size();
  const std::string range = (estimate.left_out.empty() ? "" : fmt::format("{} of ", count)) +
                            "the last " + counted(count + estimate.left_out.size(), "commit");
  report::Summary summary{
      estimate.tests == 0
          ? fmt::format("An estimate: the command would have run for {} of {}", percent(mean.tests),
                        range)
          : fmt::format("An estimate: {} would have run {} of the tests, and {} of their time",
                        range, percent(mean.tests), percent(mean.duration)),
      {},
      {},
      {}};
  if (estimate.tests > 0) {
    summary.why.push_back(fmt::format(
        "The floor is {} of their time: only the tests that ran an edited function or kernel",
        percent(mean.floor)));
  }
  if (const auto& old = estimate.old) {
    summary.why.push_back(
        fmt::format("With evidence that is recorded every {} commits: {} of the time, or {} with "
                    "`drift: lenient`",
                    old->every, percent(old->strict), percent(old->lenient)));
  }
  if (!estimate.left_out.empty()) {
    summary.why.push_back(
        fmt::format("Not counted: {} that edited a file or function which has since been renamed, "
                    "moved or deleted",
                    counted(estimate.left_out.size(), "commit")));
  }
  const auto updates = static_cast<size_t>(
      std::ranges::count_if(estimate.commits, &Estimate::Commit::new_dependencies));
  if (updates > 0 && updates < count) {
    const Estimate::Commit rest = estimate.mean(false);
    summary.why.push_back(fmt::format("Without the {} that changed dependencies: {} and {}",
                                      counted(updates, "commit"), percent(rest.tests),
                                      percent(rest.duration)));
  }
  summary.why.insert(summary.why.end(), estimate.notes.begin(), estimate.notes.end());
  report::Summary::List list{"What costs most, and what would remove it", {}};
  for (const Estimate::Cause& cause : estimate.ranked()) {
    list.rows.push_back(
        {fmt::format("{} in {}", percent(cause.duration / static_cast<double>(count)),
                     counted(cause.commits, "commit")),
         fmt::format("{}. {}", cause.what(), cause.remedy())});
  }
  if (!list.rows.empty()) summary.lists.push_back(std::move(list));
  return summary;
}

OrderedJson to_json(const Estimate& estimate) {
  OrderedJson causes = OrderedJson::array();
  for (const Estimate::Cause& cause : estimate.ranked()) {
    causes.push_back(
        {{"code", cause.code},
         {"cause", valid_utf8(cause.what())},
         {"remedy", cause.remedy()},
         {"commits", cause.commits},
         {"time_share", cause.duration / static_cast<double>(estimate.commits.size())}});
  }
  OrderedJson commits = OrderedJson::array();
  const auto add = [&](const Estimate::Commit& commit, bool counted) {
    OrderedJson reasons = OrderedJson::array();
    for (const auto& [share, why] : commit.reasons)
      reasons.push_back({{"time_share", share}, {"reason", valid_utf8(why)}});
    commits.push_back({{"commit", commit.id},
                       {"subject", valid_utf8(commit.subject)},
                       {"test_share", commit.tests},
                       {"time_share", commit.duration},
                       {"floor_share", commit.floor},
                       {"new_dependencies", commit.new_dependencies},
                       {"counted", counted},
                       {"reason", valid_utf8(commit.reason)},
                       {"reasons", reasons}});
  };
  for (const Estimate::Commit& commit : estimate.commits) add(commit, true);
  // What is known of such a commit is only a least share, so it is taken for no cheaper than most.
  for (Estimate::Commit commit : estimate.left_out) {
    commit.tests = std::max(commit.tests, estimate.mean().tests);
    commit.duration = std::max(commit.duration, estimate.mean().duration);
    add(commit, false);
  }
  OrderedJson old;
  if (estimate.old)
    old = {{"every", estimate.old->every},
           {"strict_time_share", estimate.old->strict},
           {"lenient_time_share", estimate.old->lenient}};
  return {{"version", 1},
          {"tests", estimate.tests},
          {"seconds", static_cast<double>(estimate.milliseconds) / 1000},
          {"test_share", estimate.mean().tests},
          {"time_share", estimate.mean().duration},
          {"floor_share", estimate.mean().floor},
          {"time_share_without_new_dependencies", estimate.mean(false).duration},
          {"old_evidence", old},
          {"test_seconds", static_cast<double>(estimate.test_milliseconds) / 1000},
          {"commits_left_out", estimate.left_out.size()},
          {"notes", estimate.notes},
          {"causes", causes},
          {"commits", commits}};
}

}  // namespace whittle::review
