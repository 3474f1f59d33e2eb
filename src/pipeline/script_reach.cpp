#include "pipeline/script_reach.h"

#include "base/error.h"
#include "base/path.h"
#include "base/shell_words.h"

namespace whittle::pipeline {
namespace {

constexpr size_t kLongestScript = 256 << 10;

bool is_script(std::string_view path) {
  return has(Strings{"", ".sh", ".bash", ".env", ".inc", ".mk"}, extension_of(path));
}

// What is left of a path without the folder that it starts from.
std::string tail_of(std::string_view word) {
  Strings names;
  for (const std::string_view name : split(word, "/")) {
    if (name == ".." || (names.empty() && name == "*")) {
      names.clear();
    } else if (name != ".") {
      names.emplace_back(name);
    }
  }
  return join(names, "/");
}

// With a wildcard for what each `$(...)` gives, as in tools/$(uname).sh.
std::string substituted(std::string_view script) {
  std::string out;
  for (size_t depth = 0, i = 0; i < script.size(); ++i) {
    const bool opens = script.substr(i, 2) == "$(";
    if (depth == 0) out += opens ? '*' : script[i];
    if (opens) ++i;
    if (script[i] == '(' && (opens || depth > 0)) ++depth;
    if (script[i] == ')' && depth > 0) --depth;
    if (script[i] == '\n') depth = 0;
  }
  return out;
}

}  // namespace

void ScriptReach::follow(std::string text, const std::string& origin) {
  if (by_name_.empty()) {
    tree_.walk("", [&](const std::string& path, EntryKind /*kind*/) {
      by_name_.emplace(name_of(path), path);
    });
  }
  unread_.emplace_back(std::move(text), origin);
  while (!unread_.empty()) {
    const auto [script, file] = std::move(unread_.back());
    unread_.pop_back();
    for (const std::string& word : shell_words(script + "\n" + substituted(script)).words) {
      if (word == "make") add_word("Makefile", file);
      if (word == "just") add_word("justfile", file);
      add_word(word, file);
      if (file.ends_with(".py")) add_word(replace_all(word, ".", "/") + ".py", file);  // an import
      // The checkout may lie anywhere on an absolute path.
      for (size_t at = word.find('/', 1); word.starts_with('/') && at != std::string::npos;
           at = word.find('/', at + 1))
        add_word(word.substr(at), file);
    }
  }
}

void ScriptReach::forget() {
  tails_.clear();
  patterns_.clear();
  files_.clear();
}

void ScriptReach::add_word(std::string_view word, const std::string& origin) {
  const std::string tail = tail_of(word);
  if (word.size() > 1024 || tail.find_first_not_of("*/.-_") == std::string::npos ||
      !tails_.emplace(tail, origin).second)
    return;
  const auto [first, last] = by_name_.equal_range(name_of(tail));
  for (auto file = first; file != last; ++file) {
    if (file->second == tail || file->second.ends_with("/" + tail)) reach(file->second);
  }
  // Without a dot or a slash it is most often a piece of `case` or of a message.
  if (!with_patterns_ || !holds_any(tail, "*?{") || !holds_any(tail, "./")) return;
  try {
    patterns_.emplace_back(PathPattern::glob("**/" + tail), origin);
  } catch (const UntrustedDiff&) {
    throw;
  } catch (const Error&) {
    return;  // the shell leaves a malformed pattern as it is
  }
  for (const auto& [name, path] : by_name_) {
    if (is_script(path) && patterns_.back().first.matches(path)) reach(path);
  }
}

bool ScriptReach::is_off_limits(std::string_view path) const {
  return !enters_packages_ && path.ends_with(".py") &&
         tree_.exists(join_path(parent_of(path), "__init__.py"));
}

void ScriptReach::reach(const std::string& path) {
  if (!files_.insert(path).second ||
      !(is_script(path) || (with_patterns_ && path.ends_with(".py"))))
    return;
  if (is_off_limits(path)) return;
  try {
    auto text = tree_.read(path, kLongestScript);
    if (text && text->find('\0') == std::string::npos) unread_.emplace_back(std::move(*text), path);
  } catch (const TooLarge&) {
    return;  // it is data
  }
}

const std::string* ScriptReach::names(std::string_view path) const {
  for (const auto& [pattern, origin] : patterns_) {
    if (pattern.matches(path) && !is_off_limits(path)) return &origin;
  }
  for (size_t at = 0;; ++at) {
    if (at > 0 && !contains(path.substr(at), "/") && is_off_limits(path)) return nullptr;
    if (const auto found = tails_.find(path.substr(at)); found != tails_.end())
      return &found->second;
    if ((at = path.find('/', at)) == std::string_view::npos) return nullptr;
  }
}

const std::string* ScriptReach::names_folder_of(std::string_view path) const {
  while (!(path = parent_of(path)).empty()) {
    if (const auto found = tails_.find(path); found != tails_.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace whittle::pipeline
