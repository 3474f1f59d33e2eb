#include "git/snapshot.h"

#include <filesystem>

#include "git/handle.h"

namespace whittle::git {

namespace {

// The smallest first, since new sources are small and downloads are not.
Strings worth_keeping(const std::string& root, const Strings& untracked) {
  constexpr uintmax_t kBlock = 4096;
  uintmax_t room = 2U << 20U;
  std::multimap<uintmax_t, const std::string*> by_size;
  for (const std::string& path : untracked) {
    // One with a trailing slash is another repository.
    if (path.ends_with('/') || contains(path, "__pycache__/")) continue;
    std::error_code is_link;
    const uintmax_t size = std::filesystem::file_size(root + "/" + path, is_link);
    by_size.emplace(is_link ? kBlock : std::max(size, kBlock), &path);
  }
  Strings kept;
  for (const auto& [size, path] : by_size) {
    if (size > room) break;
    room -= size;
    kept.push_back(*path);
  }
  return kept;
}

}  // namespace

std::string private_folder(const Repository& repository) {
  return git_repository_path(repository.handle());
}

std::string snapshot(const Repository& repository) {
  git_repository* handle = repository.handle();
  const auto index = get(git_index_free, git_repository_index, handle);
  check(git_index_update_all(index.get(), nullptr, nullptr, nullptr));
  Strings untracked;
  const auto only_list = [](const char* path, const char* /*pattern*/, void* list) {
    static_cast<Strings*>(list)->emplace_back(path);
    return 1;
  };
  const git_strarray everything{nullptr, 0};
  check(git_index_add_all(index.get(), &everything, GIT_INDEX_ADD_DEFAULT, only_list, &untracked));
  for (const std::string& path : worth_keeping(repository.work_tree(), untracked))
    check(git_index_add_bypath(index.get(), path.c_str()));
  git_oid id{};
  check(git_index_write_tree(&id, index.get()));
  const auto tree = get(git_tree_free, git_tree_lookup, handle, &id);
  const auto author = get(git_signature_free, git_signature_now, "whittle", "whittle@invalid");
  check(git_commit_create(&id, handle, nullptr, author.get(), author.get(), nullptr,
                          "The files of a test run\n", tree.get(), 0, nullptr));
  return hex(&id);
}

}  // namespace whittle::git
