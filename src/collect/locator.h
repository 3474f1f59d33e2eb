#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "base/tree.h"
#include "collect/recording_file.h"

namespace whittle::collect {

// The files of the commit that was recorded.
class Snapshot {
 public:
  // `ids` has the blob id of each file.
  Snapshot(const Tree& tree, std::map<std::string, std::string> ids);

  const Tree& tree;
  const std::map<std::string, std::string> ids;
  Listing odd;  // its links and submodules
  std::unordered_multimap<std::string_view, std::string_view> by_id;
  std::unordered_multimap<std::string_view, std::string_view> by_name;
  std::unordered_set<std::string_view> files;
  std::unordered_set<std::string_view> folders;
  std::unordered_set<std::string_view> stems;     // the names that a binary of its own may have
  std::unordered_set<std::string_view> packages;  // the names of its outermost Python packages
  std::set<std::string> distributions;  // distribution_name() of what its packagers may build

  // The links and the submodule that `path` passes through, then where it ends.
  Strings route(const std::string& path) const;
};

// Maps the paths of one recording back to the repository. A copy, such as a package installed in
// site-packages, is known by its content, and what lies beside it by the same offset.
class Locator {
 public:
  Locator(const Snapshot& snapshot, const RecordingFile& recording);

  std::string dirty;  // a file that the job used, and that was not as the commit has it

  // The repository paths that `path` may stand for, whether or not they exist.
  Strings locate(std::string_view path, bool folder = false) const;
  // The same for a Python file, which may also have been run from inside an archive.
  Strings locate_module(std::string_view path) const;
  // These take a clamped path. Binaries and very large files are not known to be on disk.
  bool is_on_disk(std::string_view path) const { return on_disk_.contains(path); }
  bool is_copy(std::string_view path) const { return copies_.contains(path); }

 private:
  bool is_of_another_package(std::string_view path) const;

  mutable std::unordered_set<std::string_view> folder_names_;
  bool is_tracked(const Strings& paths) const;
  void add_copy(std::string_view path, std::string_view id);

  const Snapshot& snapshot_;
  std::string root_;
  std::set<std::string, std::less<>> on_disk_;
  std::multimap<std::string, std::string, std::less<>>
      copies_;  // files and folders, to their originals
};

}  // namespace whittle::collect
