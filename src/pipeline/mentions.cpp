#include "pipeline/mentions.h"

#include "base/budget.h"
#include "base/error.h"
#include "base/path.h"
#include "base/shell_words.h"

namespace whittle::pipeline {
namespace {

constexpr size_t kMostFolders = 16;
constexpr size_t kLongestWord = 1024;

uint64_t initial_of(std::string_view path) {
  return path.empty() ? ~uint64_t{0}
                      : uint64_t{1} << (static_cast<unsigned char>(path.front()) % 64U);
}

// Drops what stands for the checkout in "$ROOT/a", "$(pwd)/a" and "/workspace/a".
std::vector<std::string_view> from_root(std::string_view word, std::string_view workspace) {
  if (word.starts_with("*/")) return {word.substr(2)};
  if (!word.starts_with('/')) return {};
  if (!workspace.empty()) {
    if (is_at_or_below(word, workspace)) return {relative_to(word, workspace)};
    return {};
  }
  std::vector<std::string_view> tails;
  for (size_t at = 0; at != std::string_view::npos && tails.size() < 8;
       at = word.find('/', at + 1)) {
    tails.push_back(word.substr(at + 1));
  }
  return tails;
}

}  // namespace

Mentions::Mentions(std::string_view script, const std::string& folder, std::string_view workspace) {
  const ShellWords found = shell_words(script);
  runs_pytest_ = has(found.words, "pytest");
  // Which `cd` is in force at each word is not followed: every word is tried in every folder.
  std::set<std::string> folders{folder};
  for (const std::string& entered : found.folders) {
    if (folders.size() >= kMostFolders) break;
    const std::set<std::string> before = folders;
    for (const std::string_view tail : from_root(entered, workspace))
      folders.insert(clamped_path(tail));
    for (const std::string& start : before) {
      const auto next = normal_path(join_path(start, entered));
      if (next && !entered.starts_with('/')) folders.insert(*next);
    }
  }
  for (const std::string& word : found.words) {
    if (word.size() > kLongestWord || word.starts_with('-') || word.starts_with("//")) continue;
    if (word.find_first_not_of("*.-_") == std::string::npos && contains(word, "*"))
      continue;  // a bare variable
    for (const std::string_view tail : from_root(word, workspace)) add(tail, workspace.empty());
    if (word.starts_with('/')) continue;
    for (const std::string& start : folders) add(join_path(start, word), word.starts_with('*'));
  }
}

void Mentions::add_pattern(std::string_view pattern) {
  try {
    globs_.push_back(PathPattern::glob(pattern));
  } catch (const Error&) {
    globs_.push_back(PathPattern::glob("**"));
  }
}

void Mentions::add(std::string_view path, bool guess) {
  Budget::spend(3000 + 20 * path.size());
  const std::string normal = normal_path(path).value_or("");
  if (normal.find_first_not_of("*/.-_") == std::string::npos) return;
  initials_ |= initial_of(normal);
  const bool wild = holds_any(normal, "*?[{");
  if (!wild && !guess) {
    paths_.insert(normal);
    return;
  }
  try {
    (guess ? guesses_ : globs_).push_back(PathPattern::glob(normal));
  } catch (const Error&) {
    paths_.insert(normal);  // the shell leaves a malformed pattern as it is
  }
  // pytest's "a.py[param]", or a name that really holds brackets.
  if (contains(normal, "[")) paths_.insert({normal, normal.substr(0, normal.find('['))});
}

const std::string* Mentions::find(std::string_view path, bool guesses_too) const {
  if ((initials_ & initial_of(path)) != 0) {
    if (const auto found = paths_.find(path); found != paths_.end()) return &*found;
  }
  for (const PathPattern& glob : globs_) {
    if (glob.matches(path)) return &glob.text();
  }
  for (const PathPattern& guess : guesses_) {
    if (guesses_too && guess.matches(path)) return &guess.text();
  }
  return nullptr;
}

const std::string* Mentions::file(const Change& change) const {
  if (change.hides_files()) {
    const auto inside = paths_.lower_bound(change.path + "/");
    if (inside != paths_.end() && is_below(*inside, change.path)) return &*inside;
    for (const PathPattern& glob : globs_) {
      if (glob.reaches_into(change.path)) return &glob.text();
    }
  }
  return find(change.path, true);
}

const std::string* Mentions::file_or_folder(const Change& change) const {
  const std::string* word = file(change);
  // pytest loads these from every folder above the tests that it is given.
  if (word == nullptr && runs_pytest_ &&
      (name_of(change.path) == "conftest.py" || name_of(change.path) == "pytest.ini")) {
    const auto inside = paths_.lower_bound(change.path.substr(0, change.path.rfind('/') + 1));
    if (inside != paths_.end() && is_below(*inside, parent_of(change.path))) return &*inside;
  }
  for (size_t i = 0; word == nullptr && i < change.aliases.size(); ++i)
    word = file_or_folder({change.aliases[i]});
  for (auto folder = parent_of(change.path); word == nullptr && !folder.empty();
       folder = parent_of(folder)) {
    word = find(folder, true);
  }
  return word;
}

bool Mentions::surely(const Change& change) const {
  for (std::string_view path = change.path; !path.empty(); path = parent_of(path)) {
    if (find(path, false) != nullptr) return true;
  }
  return false;
}

}  // namespace whittle::pipeline
