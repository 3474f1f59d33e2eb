#include "plan/base.h"

#include <fmt/core.h>

#include "base/error.h"
#include "git/history.h"

namespace whittle::plan {

// In git a tag wins over a branch of its name, and both over origin/main. Anyone may push a tag.
std::optional<std::string> resolve_base(const git::Repository& repository,
                                        const std::string& revision) {
  if (revision.starts_with("origin/")) {
    if (auto remote = repository.resolve("refs/remotes/" + revision)) return remote;
  }
  auto base = repository.resolve(revision);
  const auto branch = repository.resolve("refs/heads/" + revision);
  if (branch && branch != base)
    throw Error("the base " + revision +
                " is both a branch and a tag or commit; give its full name, such as refs/heads/" +
                revision);
  return base;
}

std::string merge_base(const git::Repository& repository, const std::string& revision,
                       const std::string& head, bool worktree) {
  const auto base = resolve_base(repository, revision);
  if (!base) {
    const std::string name = revision.starts_with("origin/")
                                 ? fmt::format("{0}:refs/remotes/origin/{0}", revision.substr(7))
                                 : revision;
    throw Error(
        fmt::format("the base {} is not in the clone (try: git fetch origin {})", revision, name));
  }
  const Strings bases = git::find_fork(repository, *base, head).bases;
  if (bases.empty())
    throw Error(fmt::format(
        "{} and the head have no merge base{}", revision,
        repository.shallow() ? " in this shallow clone (try: git fetch --unshallow)" : ""));
  if (bases.size() > 1) throw Error(revision + " and the head have several merge bases");
  if (bases.front() == head && !worktree) throw Error("the head has no commit that the base lacks");
  return bases.front();
}

}  // namespace whittle::plan
