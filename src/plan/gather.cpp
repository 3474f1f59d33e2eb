#include "plan/gather.h"

#include <fmt/core.h>

#include "base/budget.h"
#include "plan/change_sets.h"
#include "plan/stores.h"
#include "select/freshness.h"

namespace whittle::plan {
namespace {

std::set<std::string> commits_of(const evidence::Evidence& evidence, Warnings& warnings) {
  std::set<std::string> commits;
  for (const evidence::Recording& recording : evidence.recordings) commits.insert(recording.commit);
  for (const evidence::BuildMap& map : evidence.maps) {
    if (map.problem.empty()) {
      commits.insert(map.commit);
    } else {
      warnings.push_back(fmt::format("the {} map can add steps but not skip them: {}",
                                     map.target.empty() ? map.backend : map.target, map.problem));
    }
  }
  return commits;
}

// From the commit that the evidence calls `name` to the base.
void add_drift(Project& project, const GatherRequest& question, const std::string& name,
               select::Inputs& inputs, Warnings& warnings) {
  const git::Repository& repository = project.checkout.opened();
  const auto commit = find_commit(repository, question.recorded_at.value_or(name));
  if (!commit) {
    warnings.push_back(
        "the evidence's commit is not in the clone, so it can only add steps (try: git fetch "
        "origin " +
        name + ")");
    return;
  }
  select::Drift& drift = inputs.drifts[name];
  drift.commit = *commit;
  drift.time = question.recorded_at ? inputs.base_time : repository.commit(*commit)->time;
  if (question.recorded_at == question.base) return;
  std::string problem = select::expiry(inputs, name, 0);
  try {
    Warnings ignored;  // about files as they were at the base
    const Budget budget;
    const lang::Options options{.whole_files = question.whole_files, .is_drift = true};
    if (problem.empty() || question.drift == GatherRequest::Drift::Always)
      drift.changes =
          changes_between(project, *commit, question.base, {question.evidence, options}, ignored);
  } catch (const UntrustedDiff& error) {
    inputs.drifts.erase(name);
    problem = error.what();
  }
  if (!problem.empty())
    warnings.push_back(
        fmt::format("the evidence of {} can only add steps: {}", name.substr(0, 12), problem));
}

// None if only ignored files have drifted.
auto pasts_of(Project& project, const GatherRequest& question, const select::Inputs& inputs) {
  decltype(lang::Options::pasts) pasts;
  std::set<std::string> commits;
  for (const auto& [name, drift] : inputs.drifts) {
    if (any(drift.changes.files, [&](auto& f) { return !inputs.config.ignores(f.change.path); }))
      commits.insert(drift.commit);
  }
  const auto indexed = find_commit(project.checkout.opened(), question.evidence->commit);
  if (!commits.empty() && indexed && !question.recorded_at) commits.insert(*indexed);
  for (const std::string& commit : commits) {
    Strings& paths = pasts.emplace_back(project.revisions.sources(commit), Strings()).second;
    for (const Change& change : project.revisions.diff(commit, question.base))
      paths.push_back(change.path);
  }
  return pasts;
}

decltype(lang::Options::drifted_imports) drifted_imports(const select::Inputs& inputs) {
  std::set<std::string, std::less<>> modules;
  for (const auto& [name, drift] : inputs.drifts) {
    for (const lang::FileImpact& file : drift.changes.files) {
      if (!file.is_followed) return std::nullopt;
      modules.insert(file.change.path);
      modules.insert(file.may_raise.begin(), file.may_raise.end());
    }
  }
  return modules;
}

// Any config may differ; the paths, if they can be listed, show a pipeline that moved.
select::ChangeSet untrusted_changes(Project& project, const std::string& base) {
  select::ChangeSet change_set;
  change_set.config_files = {std::string(config::kConfigFile)};
  try {
    for (const Change& change : project.revisions.diff(base, project.head()))
      change_set.files.emplace_back().change = change;
  } catch (const Error&) {
    change_set.files.clear();
  }
  return change_set;
}

}  // namespace

select::Inputs gather(Project& project, const GatherRequest& question, Warnings& warnings) {
  select::Inputs inputs{project.config(), project.pipeline(), question.request, question.evidence};
  DiffOptions diff{question.evidence, {.whole_files = question.whole_files, .hunks = true}};
  if (question.evidence != nullptr) {
    const git::Repository::Commit* now = project.checkout.opened().commit(
        question.recorded_at ? question.evidence->commit : question.base);
    inputs.base_time = now != nullptr ? now->time : 0;
    for (const std::string& name : commits_of(*question.evidence, warnings))
      add_drift(project, question, name, inputs, warnings);
    diff.options.pasts = pasts_of(project, question, inputs);
    diff.options.drifted_imports = drifted_imports(inputs);
    diff.options.is_data = [&config = inputs.config](const std::string& path) {
      return !config.ignores(path) && config.inert.match(path) != nullptr;
    };
    diff.options.trusts_gains = inputs.is_lenient();
  }
  inputs.change = question.pretend
                      ? pretended_changes(project, *question.pretend, question.evidence, warnings)
                      : changes_between(project, question.base, project.head(), diff, warnings);
  inputs.before = pipeline_before(project, question.base, inputs.change);
  return inputs;
}

select::Inputs gather_without_diff(Project& project, const GatherRequest& question,
                                   const std::exception& cause) {
  select::Inputs inputs{project.config(), project.pipeline(), question.request};
  inputs.request.run_everything.push_back(
      {select::Code::UntrustedDiff, "", std::string(cause.what()) + select::kRunningEverything});
  if (question.base.empty()) return inputs;
  try {
    // A change that spoils its own diff must not get to skip steps by new filters either.
    inputs.before =
        pipeline_before(project, question.base, untrusted_changes(project, question.base));
  } catch (const Error&) {
    inputs.before = nullptr;
  }
  return inputs;
}

}  // namespace whittle::plan
