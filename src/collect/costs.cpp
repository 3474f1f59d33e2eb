#include "collect/costs.h"

#include "base/budget.h"
#include "base/unicode.h"
#include "git/history.h"
#include "plan/gather.h"
#include "plan/stores.h"
#include "report/causes.h"
#include "select/select.h"

namespace whittle::collect {
namespace {

constexpr size_t kMostCommits = 100;
constexpr size_t kPathsKept = 10;

void add(const select::Decision& decision, evidence::Week& week) {
  ++week.commits;
  for (const select::StepDecision& step : decision.steps) {
    if (step.is_filtered_out()) continue;
    week.of_changes.full += step.milliseconds;
    week.of_changes.run += step.milliseconds_run();
  }
  for (const auto& [code, cost] : report::causes_of(decision)) {
    evidence::Week::Cause& cause = week.causes[code];
    cause.milliseconds += static_cast<uint64_t>(cost.duration);
    for (const auto& [path, time] : cost.paths)
      cause.paths[valid_utf8(path)] += static_cast<uint64_t>(time);
    while (cause.paths.size() > kPathsKept)
      cause.paths.erase(
          std::ranges::min_element(cause.paths, {}, [](auto& path) { return path.second; }));
  }
}

}  // namespace

evidence::Ledger latest_ledger(const evidence::Store& store,
                               const std::vector<evidence::IndexEntry>& entries) {
  for (const evidence::IndexEntry& entry : entries) {
    try {
      evidence::Ledger ledger = evidence::read_generation(store, entry).ledger;
      if (!ledger.empty()) return ledger;
    } catch (const evidence::Damaged&) {
      continue;  // only its own build is lost
    }
  }
  return {};
}

void add_changes(const evidence::Evidence& older, const std::string& commit,
                 const std::vector<evidence::IndexEntry>& entries, plan::Project& project,
                 evidence::Ledger& ledger) {
  const git::Repository& repository = project.checkout.opened();
  // A build of a later commit may have ended first, and counted these.
  for (const evidence::IndexEntry& entry : entries) {
    const auto id = plan::find_commit(repository, entry.commit);
    if (id && git::find_fork(repository, commit, *id).bases == Strings{commit}) return;
  }
  Strings commits{commit};
  // `older` is the most alike, which need not be the last.
  const auto is_counted = [&](auto& entry) { return commits.back().starts_with(entry.commit); };
  while (!any(entries, is_counted)) {
    const git::Repository::Commit* last = repository.commit(commits.back());
    // The earlier evidence is not of this branch, or is too old to say what was saved.
    if (last == nullptr || last->parents.empty() || commits.size() > kMostCommits) return;
    commits.push_back(last->parents.front());
  }
  for (size_t i = commits.size() - 1; i-- > 0;) {
    try {
      const Budget budget;
      Warnings ignored;
      project.move_to(commits[i]);
      const plan::GatherRequest question{
          commits[i + 1], &older, {.variant = std::string(evidence::kDefaultVariant)}};
      add(select::decide(plan::gather(project, question, ignored)),
          week_of(ledger, repository.commit(commits[i])->time));
    } catch (const Error&) {
      continue;  // it is only missing from the figures
    }
  }
}

}  // namespace whittle::collect
