#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "config/config.h"

namespace whittle::buildmap {

struct SourceTree {
  std::string root;  // a real path
  // The commit's files and submodules with their ids. Not known for a copy with no `.git`.
  std::optional<std::map<std::string, std::string>> tracked;
  std::vector<config::Generated> generated;
};

// The blob id of a file, or the id of a submodule, as the commit has it or else as it is on disk.
std::string id_in(const SourceTree& sources, const std::string& path);

// Those of the commit, or else all that are on disk. Throws Error.
Strings paths_in(const SourceTree& sources);

// The files that a build did not use, though a wildcard or an include path might find them: those
// of C++, namesakes of used ones, and those of a used one's kind below its folder. Throws Error.
Strings candidates_in(const SourceTree& sources, const std::set<std::string>& used);

// Holds the files of submodules against the commits that they are pinned to.
class Submodules {
 public:
  // True if `path` lies in a submodule, and cannot be shown to be as that commit has it.
  bool departs(const SourceTree& sources, const std::string& path);

 private:
  std::map<std::string, SourceTree> pinned_;  // by their roots
};

}  // namespace whittle::buildmap
