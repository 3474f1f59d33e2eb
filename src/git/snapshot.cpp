#include "git/snapshot.h"

#include "git/handle.h"

namespace whittle::git {

std::string private_folder(const Repository& repository) {
  return git_repository_path(repository.handle());
}

std::string snapshot(const Repository& repository) {
  git_repository* handle = repository.handle();
  const auto index = get(git_index_free, git_repository_index, handle);
  // A path with a trailing slash is another repository.
  const auto pass_over = [](const char* path, const char* /*pattern*/, void* /*none*/) {
    return std::string_view(path).ends_with('/') || contains(path, "__pycache__/") ? 1 : 0;
  };
  const git_strarray everything{nullptr, 0};
  check(git_index_add_all(index.get(), &everything, GIT_INDEX_ADD_DEFAULT, pass_over, nullptr));
  git_oid id{};
  check(git_index_write_tree(&id, index.get()));
  const auto tree = get(git_tree_free, git_tree_lookup, handle, &id);
  const auto author = get(git_signature_free, git_signature_now, "whittle", "whittle@invalid");
  check(git_commit_create(&id, handle, nullptr, author.get(), author.get(), nullptr,
                          "The files of a test run\n", tree.get(), 0, nullptr));
  return hex(&id);
}

}  // namespace whittle::git
