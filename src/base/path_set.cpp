#include "base/path_set.h"

#include <memory>

#include "base/error.h"
#include "base/glob.h"
#include "base/path.h"
#include "base/regex.h"

namespace whittle {
namespace {

std::shared_ptr<const Glob> compile_glob(std::string_view pattern) {
  if (pattern.starts_with("./")) pattern.remove_prefix(2);
  return std::make_shared<const Glob>(std::string(pattern) + (pattern.ends_with('/') ? "**" : ""),
                                      Glob::Dialect::Buildkite);
}

const PathPattern* find_in(const PathSet& set, const Change& change, bool floating_too) {
  if (const PathPattern* pattern = set.match(change.path)) return pattern;
  for (const std::string& alias : change.aliases) {
    if (const PathPattern* pattern = set.match(alias)) return pattern;
  }
  if (!change.hides_files()) return nullptr;
  for (const PathPattern& pattern : set.include) {
    const bool floating = pattern.text().starts_with("**") || pattern.text().starts_with(".*");
    if ((floating_too || !floating) && pattern.reaches_into(change.path)) return &pattern;
  }
  return nullptr;
}

}  // namespace

PathPattern PathPattern::glob(std::string_view pattern) {
  const auto compiled = compile_glob(pattern);
  return {pattern, [compiled](std::string_view path) { return compiled->matches(path); },
          [compiled](std::string_view folder) { return compiled->reaches_into(folder); }};
}

PathPattern PathPattern::glob_or_folder(std::string_view pattern) {
  // "src/*" names the files of one level on purpose.
  if (pattern.ends_with('*')) return glob(pattern);
  const auto compiled = compile_glob(pattern);
  return {pattern,
          [compiled](std::string_view path) { return compiled->matches_at_or_above(path); },
          [compiled](std::string_view folder) { return compiled->reaches_into(folder); }};
}

PathPattern PathPattern::prefix(std::string_view path) {
  const std::string base = clamped_path(path);
  return {path,
          [base](std::string_view other) { return !base.empty() && is_at_or_below(other, base); },
          [base](std::string_view folder) { return is_below(base, folder); }};
}

PathPattern PathPattern::regex(std::string_view expression) {
  const auto compiled = std::make_shared<const Regex>(expression);
  return {expression, [compiled](std::string_view path) { return compiled->matches(path); },
          [compiled](std::string_view folder) { return compiled->reaches_into(folder); }};
}

const PathPattern* PathSet::match(std::string_view path) const {
  for (const PathPattern& pattern : include) {
    if (!pattern.matches(path)) continue;
    for (const PathPattern& veto : exclude) {
      if (veto.matches(path)) return nullptr;
    }
    return &pattern;
  }
  return nullptr;
}

const PathPattern* PathSet::may_match(const Change& change) const {
  return find_in(*this, change, true);
}

const PathPattern* PathSet::names(const Change& change) const {
  return find_in(*this, change, false);
}

}  // namespace whittle
