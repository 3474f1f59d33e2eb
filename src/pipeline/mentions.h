#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/path_set.h"

namespace whittle::pipeline {

// The repository paths that some shell text may refer to.
class Mentions {
 public:
  Mentions() = default;
  // The script starts in `folder`. Absolute paths count if they lie under `workspace`, or, when
  // that is not known, by each of their tails.
  Mentions(std::string_view script, const std::string& folder, std::string_view workspace);

  // Adds a glob that is no shell word, and so may be all stars.
  void add_pattern(std::string_view pattern);

  // The word that names the changed path itself, or null.
  const std::string* file(const Change& change) const;
  // The word that names it or a folder above it other than the root, or null.
  const std::string* file_or_folder(const Change& change) const;
  // The same, counting only words that are plainly paths and no guess at a variable's value.
  bool surely(const Change& change) const;

  // The words that hold no pattern.
  const std::set<std::string, std::less<>>& plain_paths() const { return paths_; }

  size_t size() const { return paths_.size() + globs_.size() + guesses_.size(); }

 private:
  void add(std::string_view path, bool guess);
  const std::string* find(std::string_view path, bool guesses_too) const;

  std::set<std::string, std::less<>> paths_;
  std::vector<PathPattern> globs_;
  std::vector<PathPattern> guesses_;
  uint64_t initials_ =
      0;  // a bit for the first byte of each of `paths_`, which spares most searches
  bool runs_pytest_ = false;
};

}  // namespace whittle::pipeline
