#include "review/commits.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/console.h"
#include "select/select.h"

namespace whittle::review {
namespace {

void show_progress(size_t done, size_t total) {
  if (isatty(STDERR_FILENO) != 0) {
    std::fputs(
        fmt::format("\rwhittle: judged {} of {}{}", done, total, done == total ? "\n" : "").c_str(),
        stderr);
  } else if (done * 10 / total != (done - 1) * 10 / total) {
    log(fmt::format("judged {} of {}", done, total));
  }
}

}  // namespace

Strings first_parents(const git::Repository& repository, const std::string& tip,
                      const std::string& revision, size_t count) {
  const auto base = repository.resolve(revision);
  if (!revision.empty() && !base) throw InputError("the base " + revision + " is not in the clone");
  Strings commits{tip};
  while (base ? commits.back() != *base : commits.size() <= count) {
    const Strings& parents = repository.commit(commits.back())->parents;
    if (parents.empty() || repository.commit(parents.front()) == nullptr) break;
    commits.push_back(parents.front());
  }
  if (base && commits.back() != *base)
    throw InputError(revision + " is not among the first parents of the head");
  if (commits.size() < 2)
    throw InputError(repository.shallow()
                         ? "this shallow clone has no history (try: git fetch --unshallow)"
                         : "the head has no parent, so there is no change to judge");
  std::reverse(commits.begin(), commits.end());
  return commits;
}

void decide_each(
    plan::Project& project, const Strings& commits, plan::GatherRequest question, size_t every,
    const std::function<void(const PastCommit&, const std::string&, const select::Decision&)>& take,
    const std::function<void(const std::string&, select::ChangeSet&)>& amend) {
  const auto decide = [&](const std::string& commit) {
    try {
      const Budget budget;
      Warnings ignored;
      select::Inputs inputs = plan::gather(project, question, ignored);
      if (amend) amend(commit, inputs.change);
      return select::decide(inputs);
    } catch (const Error& error) {
      return select::decide(plan::gather_without_diff(project, question, error));
    }
  };
  project.move_to(commits.front());
  for (size_t i = 1; i < commits.size(); ++i) {
    const git::Repository::Commit& commit = *project.checkout.opened().commit(commits[i]);
    question.base = commits[i - 1];
    if (every > 0) question.recorded_at = commits[(i - 1) / every * every];
    project.move_to(commits[i]);
    take({commits[i], commit.subject, commit.time}, question.base, decide(commits[i]));
    show_progress(i, commits.size() - 1);
  }
}

}  // namespace whittle::review
