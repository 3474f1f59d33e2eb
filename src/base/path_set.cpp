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

template <class Compiled>
PathPattern PathPattern::of(std::string_view text, const std::shared_ptr<const Compiled>& compiled,
                            bool buildkite) {
  return {text, [compiled](std::string_view path) { return compiled->matches(path); },
          [compiled](std::string_view folder) { return compiled->reaches_into(folder); },
          buildkite};
}

PathPattern PathPattern::glob(std::string_view pattern) {
  return of(pattern, compile_glob(pattern), true);
}

PathPattern PathPattern::github(std::string_view pattern) {
  return of(pattern, std::make_shared<const Glob>(pattern, Glob::Dialect::GitHub));
}

PathPattern PathPattern::glob_or_folder(std::string_view pattern) {
  // "src/*" names the files of one level on purpose.
  if (pattern.ends_with('*')) return glob(pattern);
  const auto compiled = compile_glob(pattern);
  return {pattern,
          [compiled](std::string_view path) { return compiled->matches_at_or_above(path); },
          [compiled](std::string_view folder) { return compiled->reaches_into(folder); }, true};
}

PathPattern PathPattern::prefix(std::string_view path) {
  const std::string base = clamped_path(path);
  return {path,
          [base](std::string_view other) { return !base.empty() && is_at_or_below(other, base); },
          [base](std::string_view folder) { return is_below(base, folder); }};
}

PathPattern PathPattern::regex(std::string_view expression) {
  return of(expression, std::make_shared<const Regex>(expression));
}

std::string PathPattern::misread() const {
  const std::string& all = text();
  if (!data_->buildkite) return "";
  char open = 0;  // a class's bracket, or a brace
  for (size_t i = 0; i < all.size(); ++i) {
    const std::string_view pair = std::string_view(all).substr(i, 2);
    const char before = i == 0 ? '{' : all[i - 1];
    if (is_one_of(pair, "!( @( +( *( ?( [!") || (pair == ".." && open == '{' && is_word(before)))
      return "'" + std::string(pair) + "' is plain text in this syntax";
    if (pair[0] == '!' && (before == '{' || (before == ',' && open == '{')))
      return "'!' is plain text in this syntax";
    if (open == '[' && pair[0] == '-' && is_word(before) && is_word(pair.back()))
      return "a class has no ranges in this syntax";
    if (pair[0] == '\\') ++i;
    if (contains("[{]}", pair.substr(0, 1))) open = pair[0];
  }
  return "";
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

bool PathSet::excludes(std::string_view path) const {
  const auto matches = [&](const PathPattern& pattern) { return pattern.matches(path); };
  return any(exclude, matches) && any(include, matches);
}

const PathPattern* PathSet::may_match(const Change& change) const {
  return find_in(*this, change, true);
}

const PathPattern* PathSet::names(const Change& change) const {
  return find_in(*this, change, false);
}

}  // namespace whittle
