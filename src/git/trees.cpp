// Reading and comparing trees. libgit2's own diff visits identical subtrees and needs the index
// for attributes, which is slow and fails in sparse clones, so the walk is ours.
#include <algorithm>

#include "base/path.h"
#include "git/handle.h"
#include "git/repository.h"

namespace whittle::git {
namespace {

EntryKind kind_of_mode(unsigned mode) {
  switch (mode) {
    case GIT_FILEMODE_UNREADABLE:
      return EntryKind::None;
    case GIT_FILEMODE_TREE:
      return EntryKind::Folder;
    case GIT_FILEMODE_LINK:
      return EntryKind::Symlink;
    case GIT_FILEMODE_COMMIT:
      return EntryKind::Submodule;
    default:
      return EntryKind::File;
  }
}

EntryKind kind_of(const git_tree_entry* entry) {
  return entry == nullptr ? EntryKind::None : kind_of_mode(git_tree_entry_filemode(entry));
}

Handle<git_tree> root_of(git_repository* repository, const std::string& commit) {
  const git_oid id = oid(commit);
  const auto found = get(git_commit_free, git_commit_lookup, repository, &id);
  return get(git_tree_free, git_commit_tree, found.get());
}

// Null unless `entry` is a folder.
Handle<git_tree> folder_of(git_repository* repository, const git_tree_entry* entry) {
  if (kind_of(entry) != EntryKind::Folder) return {nullptr, git_tree_free};
  return get(git_tree_free, git_tree_lookup, repository, git_tree_entry_id(entry));
}

void compare(git_repository* repository, const git_tree* from, const git_tree* to,
             const std::string& folder, std::vector<Change>& changes) {
  if (folder.size() > 4096) throw Error("a path is longer than 4096 bytes");
  const auto visit = [&](const char* name, const git_tree_entry* a, const git_tree_entry* b) {
    if (a != nullptr && b != nullptr &&
        git_oid_equal(git_tree_entry_id(a), git_tree_entry_id(b)) != 0 &&
        git_tree_entry_filemode(a) == git_tree_entry_filemode(b)) {
      return;
    }
    const auto leaf = [](EntryKind kind) {
      return kind == EntryKind::Folder ? EntryKind::None : kind;
    };
    const Change change{join_path(folder, name), leaf(kind_of(a)), leaf(kind_of(b))};
    if (!change.added() || !change.deleted()) changes.push_back(change);
    compare(repository, folder_of(repository, a).get(), folder_of(repository, b).get(), change.path,
            changes);
  };
  for (size_t i = 0; from != nullptr && i < git_tree_entrycount(from); ++i) {
    const git_tree_entry* entry = git_tree_entry_byindex(from, i);
    const char* name = git_tree_entry_name(entry);
    visit(name, entry, to == nullptr ? nullptr : git_tree_entry_byname(to, name));
  }
  for (size_t i = 0; to != nullptr && i < git_tree_entrycount(to); ++i) {
    const git_tree_entry* entry = git_tree_entry_byindex(to, i);
    const char* name = git_tree_entry_name(entry);
    if (from == nullptr || git_tree_entry_byname(from, name) == nullptr)
      visit(name, nullptr, entry);
  }
}

std::vector<Change> sorted(std::vector<Change> changes) {
  std::sort(changes.begin(), changes.end(), [](auto& a, auto& b) { return a.path < b.path; });
  return changes;
}

class CommitTree : public Tree {
 public:
  CommitTree(git_repository* repository, const std::string& commit)
      : repository_(repository), root_(root_of(repository, commit)) {}

  EntryKind kind(std::string_view path) const override {
    return path.empty() ? EntryKind::Folder : kind_of(find(path).get());
  }

  std::optional<std::string> content(std::string_view path) const override {
    const auto entry = find(path);
    if (!entry) return std::nullopt;
    const auto blob =
        try_get(git_blob_free, git_blob_lookup, repository_, git_tree_entry_id(entry.get()));
    if (!blob) return std::nullopt;
    return std::string(static_cast<const char*>(git_blob_rawcontent(blob.get())),
                       git_blob_rawsize(blob.get()));
  }

  Listing files(std::string_view folder) const override {
    const auto inner = folder_of(repository_, find(folder).get());
    std::vector<Change> all;
    compare(repository_, nullptr, folder.empty() ? root_.get() : inner.get(), std::string(folder),
            all);
    Listing paths;
    for (Change& change : all) paths.emplace(std::move(change.path), change.after);
    return paths;
  }

 private:
  Handle<git_tree_entry> find(std::string_view path) const {
    return try_get(git_tree_entry_free, git_tree_entry_bypath, root_.get(),
                   std::string(path).c_str());
  }

  git_repository* repository_;
  Handle<git_tree> root_;
};

}  // namespace

std::unique_ptr<Tree> Repository::tree(const std::string& commit) const {
  return std::make_unique<CommitTree>(handle(), commit);
}

std::map<std::string, std::string> Repository::ids(const std::string& commit) const {
  using Ids = std::map<std::string, std::string>;
  const auto note = [](const char* folder, const git_tree_entry* entry, void* table) {
    if (kind_of(entry) != EntryKind::Folder) {
      (*static_cast<Ids*>(table))[std::string(folder) + git_tree_entry_name(entry)] =
          hex(git_tree_entry_id(entry));
    }
    return 0;
  };
  Ids found;
  check(git_tree_walk(root_of(handle(), commit).get(), GIT_TREEWALK_PRE, note, &found));
  return found;
}

std::vector<Change> Repository::diff(const std::string& from, const std::string& to) const {
  std::vector<Change> changes;
  compare(handle(), root_of(handle(), from).get(), root_of(handle(), to).get(), "", changes);
  return sorted(std::move(changes));
}

std::vector<Change> Repository::diff_to_work_tree(const std::string& from) const {
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags =
      GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_RECURSE_UNTRACKED_DIRS | GIT_DIFF_INCLUDE_TYPECHANGE;
  const auto root = root_of(handle(), from);
  const auto found =
      get(git_diff_free, git_diff_tree_to_workdir_with_index, handle(), root.get(), &options);
  std::vector<Change> changes;
  for (size_t i = 0; i < git_diff_num_deltas(found.get()); ++i) {
    const git_diff_delta* delta = git_diff_get_delta(found.get(), i);
    changes.push_back({clamped_path(delta->new_file.path), kind_of_mode(delta->old_file.mode),
                       kind_of_mode(delta->new_file.mode)});
  }
  return sorted(std::move(changes));
}

}  // namespace whittle::git
