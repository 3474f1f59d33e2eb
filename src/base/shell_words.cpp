#include "base/shell_words.h"

#include <algorithm>

#include "base/budget.h"

namespace whittle {
namespace {

size_t end_of(std::string_view text, std::string_view closer, size_t from) {
  const size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

// A default, as in ${CONFIG:-ci/a.yml}, is a word of its own and goes to `defaults`.
std::string blank_variables(std::string_view line, std::string& defaults) {
  if (!holds_any(line, "${")) return std::string(line);
  std::string out;
  for (size_t i = 0; i < line.size();) {
    const std::string_view rest = line.substr(i);
    size_t length = 0;
    if (rest.starts_with("$$")) {
      ++i;
      continue;
    }
    if (rest.starts_with("{{")) {
      length = end_of(rest, "}}", 2);
    } else if (rest.starts_with("${")) {
      length = end_of(rest, "}", 2);
      const std::string_view inside = rest.substr(0, length - 1);
      if (contains(inside, "-")) defaults.append(" ").append(inside.substr(inside.find('-') + 1));
    } else if (rest.size() > 1 && rest[0] == '$' && is_word(rest[1])) {
      length = static_cast<size_t>(std::find_if_not(rest.begin() + 1, rest.end(), is_word) -
                                   rest.begin());
    }
    if (length == 0) {
      out += line[i++];
    } else {
      if (!out.ends_with('*')) out += '*';
      i += length;
    }
  }
  return out;
}

// Commas separate words, except inside the braces of an expansion.
void split_at_commas(std::string_view word, Strings& out) {
  if (!holds_any(word, ",{}") || (contains(word, "{") && contains(word, "}"))) {
    if (!word.empty()) out.emplace_back(word);
    return;
  }
  for (const std::string_view part : split(word, ",{}")) out.emplace_back(part);
}

// A name may hold what usually separates words.
void add_odd_names(std::string_view line, Strings& out) {
  if (!holds_any(line, "\\=,:@")) return;
  const std::string text = replace_all(line, "\\ ", "\n");
  for (const std::string_view word : split(text, " \t;&|<>\"'")) {
    if (holds_any(word, "\n=,:@") && contains(word, "."))
      out.push_back(replace_all(word, "\n", " "));
  }
}

// A quoted path may hold spaces.
void add_quoted(std::string_view line, Strings& out) {
  if (!holds_any(line, "\"'")) return;
  for (size_t open = line.find_first_of("\"'"); open != std::string_view::npos;) {
    const size_t close = line.find(line[open], open + 1);
    if (close == std::string_view::npos) return;
    const std::string_view inside = line.substr(open + 1, close - open - 1);
    if (contains(inside, " ") && inside.size() < 256) out.emplace_back(inside);
    open = line.find_first_of("\"'", close + 1);
  }
}

}  // namespace

std::string shell_quoted(std::string_view text) {
  const bool bare = !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return is_word(c) || contains("-./", {&c, 1});
  });
  return bare ? std::string(text) : "'" + replace_all(text, "'", "'\"'\"'") + "'";
}

bool is_one_command(std::string_view script) {
  script = trim(script);
  char quote = 0;
  for (size_t i = 0; i < script.size(); ++i) {
    const char c = script[i];
    if (quote == '\'') {
      quote = c == quote ? '\0' : quote;
    } else if (c == '\\' || script.substr(i, 2) == ">&") {
      ++i;
    } else if (c == '`' || script.substr(i, 2) == "$(" ||
               (quote == 0 && contains("\n;&|<(*?[", {&c, 1}))) {
      return false;
    } else if (c == '"' || (c == '\'' && quote == 0)) {
      quote = quote == 0 ? c : '\0';
    }
  }
  return true;
}

ShellWords shell_words(std::string_view script) {
  Budget::spend(100 * script.size());
  ShellWords found;
  found.words.reserve(script.size() / 8);
  std::string previous;
  for (const std::string_view raw : lines_of(script)) {
    if (trim(raw).starts_with('#')) continue;
    std::string defaults;
    std::string line = blank_variables(raw, defaults);
    add_quoted(line, found.words);
    // "$DIR"/a is one word.
    if (contains(line, "\"")) line = replace_all(replace_all(line, "\"/", "/"), "/\"", "/");
    line += defaults;
    add_odd_names(line, found.words);
    for (const std::string_view word : split(line, " \t;&|()<>`\"'=:\\@")) {
      split_at_commas(word.ends_with("/...") ? word.substr(0, word.size() - 4) : word, found.words);
      if (previous == "cd" || previous == "pushd" || previous == "-C")
        found.folders.emplace_back(word);
      if (previous == "-m") {
        const std::string module = replace_all(word, ".", "/");
        found.words.push_back(module);
        found.words.push_back(module + ".py");
      }
      // A short option with its value attached, as in -rrequirements.txt.
      if (word.size() > 3 && word[0] == '-' && word[1] != '-')
        found.words.emplace_back(word.substr(2));
      previous = word;
    }
  }
  return found;
}

}  // namespace whittle
