#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/tree.h"

struct git_repository;

namespace whittle::git {

// A clone of any shape that CI makes: bare, shallow, blobless, sparse or a linked worktree.
// Commits are full hexadecimal ids. Failures throw Error.
class Repository {
 public:
  struct Commit {
    int64_t time = 0;
    Strings parents;  // a shallow clone may lack them
    std::string subject{};
  };

  // Opens the repository that holds `folder`.
  explicit Repository(const std::string& folder);

  // The root of the work tree, with no trailing slash. Empty in a bare repository.
  std::string work_tree() const;
  bool shallow() const;

  std::optional<std::string> resolve(const std::string& revision) const;
  // What the ref of exactly this name holds; "" if there is none. resolve() would also take a
  // branch or a tag that is called so, which anyone may make.
  std::string target_of(const std::string& ref) const;
  // Null if the clone lacks it.
  const Commit* commit(const std::string& id) const;

  // The tree must not outlive the repository.
  std::unique_ptr<Tree> tree(const std::string& commit) const;
  // The id of each file, link and submodule.
  std::map<std::string, std::string> ids(const std::string& commit) const;
  // Sorted by path. Reads no blob.
  std::vector<Change> diff(const std::string& from, const std::string& to) const;
  // The same, against the files on disk. `untracked` adds those that git does not ignore.
  std::vector<Change> diff_to_work_tree(const std::string& from, bool untracked) const;

  git_repository* handle() const { return handle_.get(); }

 private:
  std::shared_ptr<git_repository> handle_;
  mutable std::map<std::string, std::optional<Commit>> commits_;
};

// The id that git would give a file with these bytes.
std::string blob_id(std::string_view bytes);

}  // namespace whittle::git
