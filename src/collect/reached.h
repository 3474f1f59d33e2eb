#pragma once

#include <set>

#include "collect/recording_file.h"

namespace whittle::collect {

// Turns a job's records into the names by which installed packages are known: `numpy` for any file
// of that folder among the packages, and `/ruff` for a program or data that is kept elsewhere.
// whittle_packages.py names what each package provides in the same way.
class ReachedNames {
 public:
  explicit ReachedNames(const RecordingFile& file);

  // "" if the record shows no use of a package, and no search for one.
  std::string of(char kind, std::string_view path) const;

 private:
  std::string_view inside_folder(std::string_view path) const;

  std::set<std::string> folders_;  // of packages, each with a trailing slash
  std::set<std::string, std::less<>> provided_;
};

}  // namespace whittle::collect
