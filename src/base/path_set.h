#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/tree.h"

namespace whittle {

// One way of naming paths. The factories throw Error on a malformed pattern.
class PathPattern {
 public:
  // Buildkite's glob dialect. A leading "./" is dropped, and "a/" means "a/**".
  static PathPattern glob(std::string_view pattern);
  // The same, but it also matches all that lies below a match.
  static PathPattern glob_or_folder(std::string_view pattern);
  // A pattern of a GitHub workflow's `paths`.
  static PathPattern github(std::string_view pattern);
  // A literal path and all that lies below it.
  static PathPattern prefix(std::string_view path);
  // A regular expression, anchored at the start only.
  static PathPattern regex(std::string_view expression);

  const std::string& text() const { return data_->text; }
  // What it holds that other globs give a meaning to, and this one takes for plain text; or "".
  std::string misread() const;
  bool matches(std::string_view path) const { return ask(data_->matches, path); }
  // True if a path below `folder` could match.
  bool reaches_into(std::string_view folder) const { return ask(data_->reaches_into, folder); }

 private:
  using Test = std::function<bool(std::string_view)>;
  static bool ask(const Test& test, std::string_view path) {
    Budget::spend(30 + path.size() / 4);
    return test(path);
  }

  template <class Compiled>
  static PathPattern of(std::string_view text, const std::shared_ptr<const Compiled>& compiled,
                        bool buildkite = false);

  struct Data {
    std::string text;
    Test matches;
    Test reaches_into;
    bool buildkite;  // the dialect
  };
  PathPattern(std::string_view text, Test matches, Test reaches_into, bool buildkite = false)
      : data_(std::make_shared<const Data>(
            Data{std::string(text), std::move(matches), std::move(reaches_into), buildkite})) {}

  std::shared_ptr<const Data> data_;
};

// The paths that some `include` matches and no `exclude` does.
struct PathSet {
  std::vector<PathPattern> include;
  std::vector<PathPattern> exclude;

  // True if it would match, but for an `exclude`.
  bool excludes(std::string_view path) const;

  // Each returns the pattern that matched, or null.
  const PathPattern* match(std::string_view path) const;
  // Also matches a submodule or link that may hold a matching file.
  const PathPattern* may_match(const Change& change) const;
  // The same, less the patterns that start with `**`, which would claim every submodule.
  const PathPattern* names(const Change& change) const;
};

}  // namespace whittle
