#include "git/settings.h"

#include "git/handle.h"

namespace whittle::git {

std::string url_of_origin(const Repository& repository) {
  const auto remote = try_get(git_remote_free, git_remote_lookup, repository.handle(), "origin");
  const char* url = remote ? git_remote_url(remote.get()) : nullptr;
  return url != nullptr ? url : "";
}

bool would_ignore(const Repository& repository, const std::string& path) {
  unsigned status = 0;
  return git_status_file(&status, repository.handle(), path.c_str()) == 0 &&
         (status & GIT_STATUS_IGNORED) != 0;
}

}  // namespace whittle::git
