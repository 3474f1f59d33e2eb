#include "git/ref_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"
#include "git/handle.h"

namespace whittle::git {
namespace {

// No other publisher is at work, and git holds a ref's lock only for a moment.
void remove_dead_lock(const std::string& lock) {
  for (int tenths = 0; access(lock.c_str(), F_OK) == 0; ++tenths) {
    if (tenths == 20) return static_cast<void>(unlink(lock.c_str()));
    usleep(100'000);
  }
}

}  // namespace

bool replace_ref_files(const Repository& repository, const std::string& ref,
                       const std::string& expected, const std::map<std::string, std::string>& added,
                       const Strings& kept) {
  git_repository* handle = repository.handle();
  git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1);
  const auto builder = get(git_treebuilder_free, git_treebuilder_new, handle, nullptr);
  git_oid id{};
  for (const auto& [name, blob] :
       expected.empty() ? std::map<std::string, std::string>() : repository.ids(expected)) {
    id = oid(blob);
    if (has(kept, name))
      check(git_treebuilder_insert(nullptr, builder.get(), name.c_str(), &id, GIT_FILEMODE_BLOB));
  }
  for (const auto& [name, bytes] : added) {
    check(git_blob_create_from_buffer(&id, handle, bytes.data(), bytes.size()));
    check(git_treebuilder_insert(nullptr, builder.get(), name.c_str(), &id, GIT_FILEMODE_BLOB));
  }
  check(git_treebuilder_write(&id, builder.get()));
  const auto tree = get(git_tree_free, git_tree_lookup, handle, &id);
  const auto author = get(git_signature_free, git_signature_now, "whittle", "whittle@invalid");
  check(git_commit_create(&id, handle, nullptr, author.get(), author.get(), nullptr,
                          "Publish evidence\n", tree.get(), 0, nullptr));

  // The system releases this lock when its holder is killed, and the ref's own it does not.
  const std::string common = git_repository_commondir(handle);
  const FileDescriptor turn(common, O_RDONLY | O_DIRECTORY);
  if (flock(turn.get(), LOCK_EX) == 0) remove_dead_lock(common + ref + ".lock");
  // The ref is compared under its lock, which git_reference_create_matching() does not do for a new
  // ref.
  const auto transaction = get(git_transaction_free, git_transaction_new, handle);
  const int locked = git_transaction_lock_ref(transaction.get(), ref.c_str());
  if (locked == GIT_ELOCKED) return false;
  check(locked);
  if (repository.target_of(ref) != expected) return false;
  check(git_transaction_set_target(transaction.get(), ref.c_str(), &id, author.get(), "whittle"));
  check(git_transaction_commit(transaction.get()));
  return true;
}

}  // namespace whittle::git
