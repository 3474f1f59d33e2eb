#include "review/history.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/unicode.h"

namespace whittle::review {
namespace {

constexpr size_t kListed = 15;
constexpr size_t kListedInJson = 200;

OrderedJson costs_json(const std::map<std::string, History::Cost>& costs, const char* name) {
  OrderedJson list = OrderedJson::array();
  for (const History::Cost& cost : History::ranked(costs, kListedInJson))
    list.push_back({{name, valid_utf8(cost.name)},
                    {"commits", cost.commits},
                    {"jobs", std::llround(cost.jobs)}});
  return list;
}

void share(size_t jobs, const std::set<std::string>& names, std::map<std::string, double>& shares) {
  for (const std::string& name : names)
    shares[name] += static_cast<double>(jobs) / static_cast<double>(names.size());
}

}  // namespace

void History::add(const PastCommit& past, const select::Decision& decision) {
  Commit commit{past};
  std::map<std::string, double> shares;
  std::map<std::string, double> widened;
  for (const select::StepDecision& step : decision.steps) {
    if (step.run || group_of(step.reasons.front().code) != select::CodeGroup::FilteredOut)
      commit.all += step.jobs;
    commit.baseline += step.baseline ? step.jobs : 0;
    if (!step.run && step.starts()) commit.jobs += step.jobs;
    if (!step.run) continue;
    commit.jobs += step.jobs;
    std::set<std::string> paths;
    std::set<std::string> codes;
    for (const select::Reason& reason : step.reasons) {
      paths.insert(reason.path);
      codes.emplace(reason.widening);
    }
    if (!codes.contains("")) share(step.jobs, codes, widened);
    paths.erase("");
    share(step.jobs, paths, shares);
  }
  const auto charge = [](std::map<std::string, Cost>& costs, const std::string& name, double jobs) {
    Cost& cost = costs[name];
    cost = {name, cost.commits + 1, cost.jobs + jobs};
  };
  for (const auto& [path, jobs] : shares) charge(files, path, jobs);
  for (const auto& [code, jobs] : widened) charge(widenings, code, jobs);
  commit.full = decision.run_all;
  std::set<std::string> why;
  for (const select::Reason& cause : decision.causes) {
    if (commit.full && cause.detail.ends_with(select::kRunningEverything))
      why.insert(cause.detail.substr(0, cause.detail.rfind(';')));
  }
  for (const std::string& cause : why)
    charge(causes, cause, static_cast<double>(commit.jobs) / static_cast<double>(why.size()));
  commits.push_back(std::move(commit));
}

History::Commit History::total() const {
  Commit sum;
  for (const Commit& commit : commits) {
    sum.jobs += commit.jobs;
    sum.baseline += commit.baseline;
    sum.all += commit.all;
  }
  return sum;
}

size_t History::full_runs() const {
  return static_cast<size_t>(std::count_if(commits.begin(), commits.end(),
                                           [](const Commit& commit) { return commit.full; }));
}

std::vector<History::Cost> History::ranked(const std::map<std::string, Cost>& costs, size_t most) {
  std::vector<Cost> list;
  list.reserve(costs.size());
  for (const auto& [name, cost] : costs) list.push_back(cost);
  std::stable_sort(list.begin(), list.end(),
                   [](const Cost& a, const Cost& b) { return a.jobs > b.jobs; });
  list.resize(std::min(list.size(), most));
  return list;
}

std::string headline(const History& history) {
  const History::Commit total = history.total();
  return fmt::format("Over {}, whittle runs {}; declared paths run {}, and everything is {}",
                     counted(history.commits.size(), "commit"), counted(total.jobs, "job"),
                     total.baseline, total.all);
}

report::Summary summarise(const History& history) {
  report::Summary summary{headline(history), history.notes, {}, {}};
  summary.why.insert(summary.why.begin(),
                     counted(history.full_runs(), "commit") + " ran everything");
  for (const auto& [title, costs] :
       {std::pair("The causes of full runs", &history.causes),
        std::pair("The files that cost most", &history.files),
        std::pair("The costliest edits that whittle could not follow", &history.widenings)}) {
    report::Summary::List list{title, {}};
    for (const History::Cost& cost : History::ranked(*costs, kListed))
      list.rows.push_back(
          {fmt::format("{} in {}",
                       cost.jobs < 0.5 ? "under 1 job" : counted(std::lround(cost.jobs), "job"),
                       counted(cost.commits, "commit")),
           cost.name});
    if (!list.rows.empty()) summary.lists.push_back(std::move(list));
  }
  return summary;
}

OrderedJson to_json(const History& history) {
  OrderedJson commits = OrderedJson::array();
  for (const History::Commit& commit : history.commits) {
    commits.push_back({{"commit", commit.id},
                       {"subject", valid_utf8(commit.subject)},
                       {"time", commit.time},
                       {"jobs", commit.jobs},
                       {"baseline", commit.baseline},
                       {"all", commit.all},
                       {"run_all", commit.full}});
  }
  const History::Commit total = history.total();
  return {{"version", 1},
          {"jobs", total.jobs},
          {"baseline", total.baseline},
          {"all", total.all},
          {"full_runs", history.full_runs()},
          {"notes", history.notes},
          {"causes", costs_json(history.causes, "cause")},
          {"files", costs_json(history.files, "path")},
          {"widenings", costs_json(history.widenings, "code")},
          {"commits", commits}};
}

}  // namespace whittle::review
