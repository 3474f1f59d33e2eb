#include "base/path_set.h"

#include <regex.h>

#include <memory>

#include "base/error.h"
#include "base/glob.h"
#include "base/path.h"

namespace whittle {
namespace {

std::shared_ptr<const Glob> compile_glob(std::string_view pattern) {
  if (pattern.starts_with("./")) pattern.remove_prefix(2);
  return std::make_shared<const Glob>(std::string(pattern) + (pattern.ends_with('/') ? "**" : ""),
                                      Glob::Dialect::Buildkite);
}

// From Python's syntax to POSIX's, refusing what POSIX lacks or cannot match quickly.
std::string posix_expression(std::string_view expression) {
  const std::string out = replace_all(replace_all(expression, "(?:", "("), "\\d", "[0-9]");
  bool in_class = false;
  for (size_t i = 0; i < out.size(); ++i) {
    const char next = i + 1 < out.size() ? out[i + 1] : '\0';
    const bool odd_escape = out[i] == '\\' && (in_class || (is_word(next) && next != 'w'));
    if (odd_escape || out[i] == '{' || (out[i] == '(' && next == '?') || i > 512) {
      throw Error("it is long, or uses counted repeats, look-around or an unusual escape");
    }
    if (out[i] == '[' || out[i] == ']') in_class = out[i] == '[';
    if (out[i] == '\\') ++i;
  }
  return "^(" + out + ")";
}

const PathPattern* find_in(const PathSet& set, const Change& change, bool floating_too) {
  if (const PathPattern* pattern = set.match(change.path)) return pattern;
  for (const std::string& alias : change.aliases) {
    if (const PathPattern* pattern = set.match(alias)) return pattern;
  }
  if (!change.hides_files()) return nullptr;
  for (const PathPattern& pattern : set.include) {
    const bool floating = pattern.text().starts_with("**");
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
  PathPattern result = glob(pattern);
  // "src/*" names the files of one level on purpose.
  if (pattern.ends_with('*')) return result;
  const Test matches = [result](std::string_view path) {
    while (!path.empty() && !result.matches(path)) path = parent_of(path);
    return !path.empty();
  };
  return {pattern, matches, result.data_->reaches_into};
}

PathPattern PathPattern::prefix(std::string_view path) {
  const std::string base = clamped_path(path);
  return {path,
          [base](std::string_view other) { return !base.empty() && is_at_or_below(other, base); },
          [base](std::string_view folder) { return is_below(base, folder); }};
}

PathPattern PathPattern::regex(std::string_view expression) {
  auto draft = std::make_unique<regex_t>();
  if (regcomp(draft.get(), posix_expression(expression).c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw Error("it is not a regular expression");
  }
  const std::shared_ptr<regex_t> compiled(draft.release(), [](regex_t* done) {
    regfree(done);
    delete done;
  });
  // Every step shares these patterns and asks about the same path in turn.
  const auto last = std::make_shared<std::optional<std::pair<std::string, bool>>>();
  const Test matches = [compiled, last](std::string_view path) {
    auto& answer = *last;
    if (!answer || answer->first != path) {
      answer.emplace(path, regexec(compiled.get(), std::string(path).c_str(), 0, nullptr, 0) == 0);
    }
    return answer->second;
  };
  return {expression, matches, [matches, text = std::string(expression)](std::string_view folder) {
            return is_below(text, folder) || matches(std::string(folder) + "/");
          }};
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
