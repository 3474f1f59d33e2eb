#include "review/commits.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/console.h"

namespace whittle::review {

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

void show_progress(size_t done, size_t total) {
  if (isatty(STDERR_FILENO) != 0) {
    std::fputs(fmt::format("\rwhittle: replayed {} of {}{}", done, total, done == total ? "\n" : "")
                   .c_str(),
               stderr);
  } else if (done * 10 / total != (done - 1) * 10 / total) {
    log(fmt::format("replayed {} of {}", done, total));
  }
}

}  // namespace whittle::review
