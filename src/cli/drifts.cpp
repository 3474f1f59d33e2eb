#include "cli/drifts.h"

#include <fmt/core.h>

#include "base/budget.h"
#include "cli/stores.h"
#include "select/witness.h"

namespace whittle::cli {

void add_drifts(Project& project, const git::Repository& repository, const std::string& base,
                select::Inputs& inputs, Warnings& warnings) {
  std::set<std::string> commits;
  for (const evidence::Recording& recording : inputs.evidence->recordings)
    commits.insert(recording.commit);
  for (const evidence::KernelMap& map : inputs.evidence->maps) {
    if (map.problem.empty()) {
      commits.insert(map.commit);
    } else {
      warnings.push_back(fmt::format("the {} map can add steps but not skip them: {}",
                                     map.target.empty() ? map.backend : map.target, map.problem));
    }
  }
  inputs.base_time = repository.commit(base)->time;
  for (const std::string& name : commits) {
    const auto commit = find_commit(repository, name);
    if (!commit) {
      warnings.push_back(
          fmt::format("the evidence's commit is not in the clone, so it can only add steps (try: "
                      "git fetch origin {})",
                      name));
      continue;
    }
    try {
      Warnings ignored;  // about files as they were at the base
      const Budget budget;
      inputs.drifts[name] = {project.span(*commit, base, inputs.evidence, true, ignored),
                             repository.commit(*commit)->time};
    } catch (const Unjudgeable& error) {
      warnings.push_back(fmt::format("the evidence of {} can only add steps: {}",
                                     name.substr(0, 12), error.what()));
      continue;
    }
    const std::string expired = select::expiry(inputs, name, 0);
    if (!expired.empty())
      warnings.push_back(
          fmt::format("the evidence of {} can only add steps: {}", name.substr(0, 12), expired));
  }
}

}  // namespace whittle::cli
