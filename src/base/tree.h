#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

namespace whittle {

enum class EntryKind { None, File, Symlink, Folder, Submodule };

using Listing = std::map<std::string, EntryKind>;

// The files of one revision, read on demand. All reading of a repository goes through this.
class Tree {
 public:
  virtual ~Tree() = default;

  virtual EntryKind kind(std::string_view path) const = 0;
  // A file's bytes or a link's target. Empty if there is none, or the clone lacks the content.
  // Throws TooLarge if it has more than `limit`.
  virtual std::optional<std::string> content(std::string_view path, size_t limit) const = 0;
  // Visits every file, link and submodule below `folder`. Throws Error.
  using Visitor = std::function<void(const std::string& path, EntryKind)>;
  virtual void walk(std::string_view folder, const Visitor& visit) const = 0;

  Listing files(std::string_view folder) const;

  bool exists(std::string_view path) const { return kind(path) != EntryKind::None; }
  // Likewise, through linked folders too.
  bool leads_to_entry(const std::string& path) const;
  // The links met on the way to `path`, then the path that they lead to.
  // Empty if they loop or lead out of the repository.
  Strings route(std::string_view path) const;
  // content(), following links.
  std::optional<std::string> read(std::string_view path, size_t limit) const;
};

// A path that differs between two trees. A rename is one deletion and one addition.
struct Change {
  std::string path;
  EntryKind before = EntryKind::File;
  EntryKind after = EntryKind::File;
  Strings aliases{};  // other paths that lead to it through links

  bool added() const { return before == EntryKind::None; }
  bool deleted() const { return after == EntryKind::None; }
  // A submodule or a link may stand for a whole folder of files that no diff lists.
  bool hides_files() const {
    return before == EntryKind::Submodule || before == EntryKind::Symlink ||
           after == EntryKind::Submodule || after == EntryKind::Symlink;
  }
};

// Fills in the aliases of `changes` from these links of `tree`. Throws Error.
void add_aliases(const Tree& tree, const Strings& links, std::vector<Change>& changes);

// The files under a folder on disk, less `.git`.
class DiskTree : public Tree {
 public:
  explicit DiskTree(std::string root) : root_(std::move(root)) {}

  EntryKind kind(std::string_view path) const override;
  std::optional<std::string> content(std::string_view path, size_t limit) const override;
  void walk(std::string_view folder, const Visitor& visit) const override;

 private:
  std::string root_;
};

}  // namespace whittle
