// Each condition that makes work run is a row of rules.def, and is asked through applies(). That
// lets .ci/check-rules switch off one rule at a time, and show that the rule's test then fails.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace whittle::select {

enum class Rule : uint8_t {
#define RULE(name, ...) name,
#include "select/rules.def"
};

// Always true in whittle. The definition is weak, and only the tests link another.
bool is_enabled(Rule rule);

inline bool applies(Rule rule, bool condition = true) { return condition && is_enabled(rule); }

// Every condition is worked out first, so they should be cheap.
inline std::optional<Rule> first_of(std::initializer_list<std::pair<Rule, bool>> rows) {
  for (const auto& [rule, condition] : rows) {
    if (applies(rule, condition)) return rule;
  }
  return std::nullopt;
}

// What the rule tells a person, with `subject` in place of any `{}`.
std::string sentence(Rule rule, std::string_view subject = "");

}  // namespace whittle::select
