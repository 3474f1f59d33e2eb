#include "build/buildmap/make_rules.h"

#include <utility>

#include "base/error.h"

namespace whittle::buildmap {
namespace {

void add_rule(std::string_view line, std::vector<MakeRule>& rules) {
  MakeRule rule;
  Strings* words = &rule.outputs;
  bool in_word = false;
  for (size_t i = 0; i < line.size() && line[i] != '#'; ++i) {
    const char next = i + 1 < line.size() ? line[i + 1] : ' ';
    const bool colon = line[i] == ':' && is_space(next) && words == &rule.outputs;
    if (colon) words = &rule.inputs;
    if (colon || is_space(line[i])) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words->emplace_back();
    if ((line[i] == '\\' && contains(" #:\\", {&next, 1}) && i + 1 < line.size()) ||
        (line[i] == '$' && next == '$'))
      ++i;
    words->back() += line[i];
  }
  if (words == &rule.inputs) rules.push_back(std::move(rule));
}

}  // namespace

std::vector<MakeRule> parse_make_rules(std::string_view text) {
  if (text.empty()) return {};
  if (!text.ends_with('\n') || trim(text).ends_with('\\') ||
      text.find('\0') != std::string_view::npos)
    throw Error("it is cut short or damaged");
  std::vector<MakeRule> rules;
  std::string logical;
  for (const std::string_view line : lines_of(text)) {
    logical += line;
    if (logical.ends_with('\\')) {
      logical.back() = ' ';
      continue;
    }
    if (!logical.starts_with('\t')) {
      add_rule(logical, rules);
    } else if (!rules.empty()) {
      rules.back().recipe += logical;
    }
    logical.clear();
  }
  return rules;
}

}  // namespace whittle::buildmap
