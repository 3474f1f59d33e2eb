// Reading and comparing trees. libgit2's own diff visits identical subtrees and needs the index
// for attributes, which is slow and fails in sparse clones, so the walk is ours.
#include <algorithm>

#include "base/limits.h"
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

// A tree that cannot be read must never pass for one that lacks a file.
Handle<git_tree> tree_of(git_repository* repository, const git_oid* id) {
  auto tree = try_get(git_tree_free, git_tree_lookup, repository, id);
  if (!tree) throw UntrustedDiff("the clone is damaged or incomplete: " + last_error());
  return tree;
}

Handle<git_tree> root_of(git_repository* repository, const std::string& commit) {
  const git_oid id = oid(commit);
  const auto found = get(git_commit_free, git_commit_lookup, repository, &id);
  return tree_of(repository, git_commit_tree_id(found.get()));
}

// Null unless `entry` is a folder.
Handle<git_tree> folder_of(git_repository* repository, const git_tree_entry* entry) {
  if (kind_of(entry) != EntryKind::Folder) return {nullptr, git_tree_free};
  return tree_of(repository, git_tree_entry_id(entry));
}

// Visits each path whose entries differ, folders aside. Either side may be null.
class TreeDiffer {
 public:
  using Visitor =
      std::function<void(const std::string& path, const git_tree_entry*, const git_tree_entry*)>;

  TreeDiffer(git_repository* repository, std::string_view folder, Visitor visit)
      : repository_(repository), path_(folder), visit_(std::move(visit)) {}

  void run(const git_tree* from, const git_tree* to) {
    for (size_t i = 0; from != nullptr && i < git_tree_entrycount(from); ++i) {
      const git_tree_entry* entry = git_tree_entry_byindex(from, i);
      const char* name = git_tree_entry_name(entry);
      compare(name, entry, to == nullptr ? nullptr : git_tree_entry_byname(to, name));
    }
    for (size_t i = 0; to != nullptr && i < git_tree_entrycount(to); ++i) {
      const git_tree_entry* entry = git_tree_entry_byindex(to, i);
      const char* name = git_tree_entry_name(entry);
      if (from == nullptr || git_tree_entry_byname(from, name) == nullptr)
        compare(name, nullptr, entry);
    }
  }

 private:
  void compare(const char* name, const git_tree_entry* a, const git_tree_entry* b) {
    // Folders may share their content, so a few objects can stand for billions of paths.
    if (++entries_ > limits::kTreeEntries)
      throw UntrustedDiff(over_limit_message("the number of files", limits::kTreeEntries));
    if (a != nullptr && b != nullptr &&
        git_oid_equal(git_tree_entry_id(a), git_tree_entry_id(b)) != 0 &&
        git_tree_entry_filemode(a) == git_tree_entry_filemode(b)) {
      return;
    }
    const size_t folder = path_.size();
    path_.append(folder == 0 ? "" : "/").append(name);
    if (path_.size() > limits::kPathBytes)
      throw UntrustedDiff(over_limit_message("a path's length", limits::kPathBytes));
    const auto from = folder_of(repository_, a);
    const auto to = folder_of(repository_, b);
    if ((a != nullptr && !from) || (b != nullptr && !to))
      visit_(path_, from ? nullptr : a, to ? nullptr : b);
    run(from.get(), to.get());
    path_.resize(folder);
  }

  git_repository* repository_;
  std::string path_;
  Visitor visit_;
  size_t entries_ = 0;
};

void add_change(Change change, std::vector<Change>& changes) {
  if (changes.size() == limits::kChangedFiles)
    throw UntrustedDiff(over_limit_message("the number of changed files", limits::kChangedFiles));
  changes.push_back(std::move(change));
}

std::vector<Change> sorted(std::vector<Change> changes) {
  std::sort(changes.begin(), changes.end(), [](auto& a, auto& b) { return a.path < b.path; });
  return changes;
}

class CommitTree : public Tree {
 public:
  CommitTree(git_repository* repository, const std::string& commit)
      : repository_(repository),
        objects_(get(git_odb_free, git_repository_odb, repository)),
        root_(root_of(repository, commit)) {}

  EntryKind kind(std::string_view path) const override {
    return path.empty() ? EntryKind::Folder : kind_of(find(path).entry);
  }

  std::optional<std::string> content(std::string_view path, size_t limit) const override {
    const Found found = find(path);
    if (found.entry == nullptr) return std::nullopt;
    const git_oid* id = git_tree_entry_id(found.entry);
    size_t size = 0;
    git_object_t type{};
    if (git_odb_read_header(&size, &type, objects_.get(), id) < 0 || type != GIT_OBJECT_BLOB)
      return std::nullopt;
    if (size > limit) throw TooLarge(over_limit_message("its size", limit));
    const auto blob = try_get(git_odb_object_free, git_odb_read, objects_.get(), id);
    if (!blob) return std::nullopt;
    return std::string(static_cast<const char*>(git_odb_object_data(blob.get())),
                       git_odb_object_size(blob.get()));
  }

  void walk(std::string_view folder, const Visitor& visit) const override {
    const auto inner = folder_of(repository_, find(folder).entry);
    TreeDiffer(repository_, folder, [&](auto& path, auto* /*none*/, auto* entry) {
      visit(path, kind_of(entry));
    }).run(nullptr, folder.empty() ? root_.get() : inner.get());
  }

 private:
  struct Found {
    Handle<git_tree> owner{nullptr, git_tree_free};  // of the entry, unless that is the root
    const git_tree_entry* entry = nullptr;
  };

  // git_tree_entry_bypath() gives the same answer for a missing file and a missing object.
  Found find(std::string_view path) const {
    Found found;
    for (const git_tree* folder = root_.get(); folder != nullptr; folder = found.owner.get()) {
      const size_t slash = path.find('/');
      const auto* entry = git_tree_entry_byname(folder, std::string(path.substr(0, slash)).c_str());
      if (slash == std::string_view::npos) return {std::move(found.owner), entry};
      found.owner = folder_of(repository_, entry);
      path.remove_prefix(slash + 1);
    }
    return found;
  }

  git_repository* repository_;
  Handle<git_odb> objects_;
  Handle<git_tree> root_;
};

}  // namespace

std::unique_ptr<Tree> Repository::tree(const std::string& commit) const {
  return std::make_unique<CommitTree>(handle(), commit);
}

std::map<std::string, std::string> Repository::ids(const std::string& commit) const {
  std::map<std::string, std::string> found;
  TreeDiffer(handle(), "", [&](auto& path, auto* /*none*/, auto* entry) {
    found.emplace_hint(found.end(), path, hex(git_tree_entry_id(entry)));
  }).run(nullptr, root_of(handle(), commit).get());
  return found;
}

std::vector<Change> Repository::diff(const std::string& from, const std::string& to) const {
  std::vector<Change> changes;
  TreeDiffer(handle(), "", [&](auto& path, auto* before, auto* after) {
    add_change({path, kind_of(before), kind_of(after)}, changes);
  }).run(root_of(handle(), from).get(), root_of(handle(), to).get());
  return sorted(std::move(changes));
}

std::vector<Change> Repository::diff_to_work_tree(const std::string& from, bool untracked) const {
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_INCLUDE_TYPECHANGE;
  if (untracked) options.flags |= GIT_DIFF_INCLUDE_UNTRACKED | GIT_DIFF_RECURSE_UNTRACKED_DIRS;
  const auto root = root_of(handle(), from);
  const auto found =
      get(git_diff_free, git_diff_tree_to_workdir_with_index, handle(), root.get(), &options);
  std::vector<Change> changes;
  for (size_t i = 0; i < git_diff_num_deltas(found.get()); ++i) {
    const git_diff_delta* delta = git_diff_get_delta(found.get(), i);
    add_change({clamped_path(delta->new_file.path), kind_of_mode(delta->old_file.mode),
                kind_of_mode(delta->new_file.mode)},
               changes);
  }
  return sorted(std::move(changes));
}

}  // namespace whittle::git
