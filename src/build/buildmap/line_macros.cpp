#include "build/buildmap/line_macros.h"

#include <span>

#include "base/text.h"

namespace whittle::buildmap {
namespace {

constexpr std::string_view kLine = "__LINE__";
constexpr std::string_view kBuiltInLine = "__builtin_LINE";

// A function of another project has no body here, so its name must tell.
bool marks_a_check(std::string_view word) {
  const std::string name = lower(word);
  return is_one_of(name, "exit _exit terminate __builtin_trap __trap") ||
         any(split("abort assert check ensure expect fail require throw verify", " "),
             [&](std::string_view part) { return contains(name, part); });
}

}  // namespace

void LineMacros::add_header(std::string_view text) {
  for (size_t at = 0; (at = text.find('#', at)) != std::string_view::npos;) {
    at = std::min(text.find_first_not_of(" \t", at + 1), text.size());
    if (!text.substr(at).starts_with("define")) continue;
    size_t end = at += 6;
    while ((end = std::min(text.find('\n', end + 1), text.size())) < text.size() &&
           (text[end - 1] == '\\' || text.substr(end - 2).starts_with("\\\r")))
      continue;
    add_definition(definitions_.emplace_back(text.substr(at, end - at)));
    at = end;
  }
}

void LineMacros::add_definition(std::string_view text) {
  std::vector<std::string_view> tokens;  // words, and "##"
  tokens.reserve(16);
  size_t parameters = 0;  // the tokens before its body
  for (size_t at = 0; at < text.size();) {
    const size_t start = at++;
    if (is_word(text[start])) {
      while (at < text.size() && is_word(text[at])) ++at;
      tokens.push_back(text.substr(start, at - start));
      if (tokens.size() == 1 && !text.substr(at).starts_with('(')) parameters = 1;
    } else if (text[start] == ')' && parameters == 0) {
      parameters = tokens.size();
    } else if (text[start] == '#' && text.substr(at).starts_with('#')) {
      tokens.push_back(text.substr(start, 2));
      ++at;
    }
  }
  if (parameters == 0) return;
  const auto is_parameter = [&](std::string_view word) {
    return has(std::span(tokens).subspan(1, parameters - 1), word);
  };
  const bool declares = any(
      tokens, [](auto word) { return word == "static" || word == "class" || word == "struct"; });
  Macro& macro = macros_[tokens.front()];
  for (size_t i = parameters; i < tokens.size(); ++i) {
    if (tokens[i] != "##") {
      if (!is_parameter(tokens[i])) macro.words.push_back(tokens[i]);
      // As in `source_location::current()`, of which libraries have their own.
      if (tokens[i] == "current" && lower(tokens[i - 1]).ends_with("location"))
        macro.words.push_back(kLine);
    } else if (i + 1 < tokens.size() && tokens[i + 1] != "__VA_ARGS__") {
      const bool own_start = !is_parameter(tokens[i - 1]);
      if (own_start && (i < 2 || tokens[i - 2] != "##")) macro.prefixes.push_back(tokens[i - 1]);
      macro.makes_name = macro.makes_name || declares || tokens[i + 1] == kLine ||
                         (!own_start && is_parameter(tokens[i + 1]));
    }
  }
}

void LineMacros::merge(LineMacros other) {
  definitions_.splice(definitions_.end(), other.definitions_);
  macros_.merge(other.macros_);
  for (auto& [name, theirs] : other.macros_) {
    Macro& own = macros_.at(name);
    own.words.insert(own.words.end(), theirs.words.begin(), theirs.words.end());
    own.prefixes.insert(own.prefixes.end(), theirs.prefixes.begin(), theirs.prefixes.end());
    own.makes_name = own.makes_name || theirs.makes_name;
  }
}

// By itself, or by a macro that it names.
bool LineMacros::hides_line(std::string_view name) const {
  std::set<std::string_view> seen{name};
  for (std::vector<std::string_view> pending{name}; !pending.empty();) {
    const std::string_view word = pending.back();
    pending.pop_back();
    const auto found = macros_.find(word);
    if (marks_a_check(word) || (found != macros_.end() && found->second.makes_name)) return true;
    if (found == macros_.end()) continue;
    for (const std::string_view next : found->second.words) {
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return false;
}

std::set<std::string> LineMacros::givers() const {
  std::unordered_multimap<std::string_view, std::string_view> users;
  std::unordered_multimap<std::string_view, std::string_view> pasters;
  for (const auto& [name, macro] : macros_) {
    for (const std::string_view word : macro.words) {
      if (word == kLine || word == kBuiltInLine || macros_.contains(word))
        users.emplace(word, name);
    }
    for (const std::string_view prefix : macro.prefixes) pasters.emplace(prefix, name);
  }
  std::set<std::string> found;
  std::vector<std::string_view> pending{kLine, kBuiltInLine};
  const auto add = [&](auto range) {
    for (auto [at, end] = range; at != end; ++at) {
      const std::string user(at->second);
      if (!found.contains(user) && !hides_line(user)) pending.push_back(*found.insert(user).first);
    }
  };
  while (!pending.empty()) {
    const std::string_view giver = pending.back();
    pending.pop_back();
    add(users.equal_range(giver));
    for (size_t length = 1; macros_.contains(giver) && length < giver.size(); ++length)
      add(pasters.equal_range(giver.substr(0, length)));
  }
  return found;
}

}  // namespace whittle::buildmap
