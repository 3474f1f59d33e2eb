// What a run on a laptop used that no snapshot of the work tree holds.
//
// `whittle test` compares two snapshots, as CI compares two commits. But a test may also use
// build/libops.so, which git ignores, or ../other/data.json, or a file in a submodule. So after
// each run it notes the size and dates of every such file, and the next run looks at them again.
#pragma once

#include <filesystem>

#include "job/one_command.h"

namespace whittle::job {

class Unsaved {
 public:
  explicit Unsaved(const OneCommand& command);

  // Throws Error.
  void require_first_run_kept() const;
  // Throws Error with the cause, unless all is as the last run left it. Those of the `compared`
  // files that it had may differ.
  void require_same(const std::set<std::string>& compared);
  // True if the last run rewrote a file that it read, so that it may now do something else.
  // pytest's --lf runs other tests once it has crossed off the failures.
  bool steers_itself() const { return steers_itself_; }

  // Adds what the new recordings used. Throws Error if some of that changed since `start`.
  void add_run(std::filesystem::file_time_type start);
  void save() const;

 private:
  using Paths = std::set<std::string, std::less<>>;

  struct Run {
    Paths used;
    Paths read;
    Paths made;
    Paths written_in;  // folders
  };

  Run read_run() const;
  // Those of the snapshot that are not on disk.
  Strings missing_files() const;
  bool is_saved(std::string_view path) const;
  // A path that ends in a star stands for the names in its folder that start so.
  std::string stamp_of(const std::string& path) const;

  const OneCommand& command_;
  const std::string file_;
  const std::string root_;
  const std::map<std::string, std::string> ids_;  // of the snapshot's files
  const Strings missing_;
  const config::PathParts bookkeeping_;
  std::map<std::string, std::string> stamps_;  // by path
  bool steers_itself_ = false;
};

}  // namespace whittle::job
