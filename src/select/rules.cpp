#include "select/rules.h"

#include <fmt/core.h>

#include <array>

namespace whittle::select {

[[gnu::weak]] bool is_enabled(Rule /*rule*/) { return true; }

std::string sentence(Rule rule, std::string_view subject) {
  static constexpr std::array kSentences{
#define RULE(name, code, ...) std::string_view("" __VA_ARGS__),
#include "select/rules.def"
  };
  return fmt::format(fmt::runtime(kSentences.at(static_cast<size_t>(rule))), subject);
}

}  // namespace whittle::select
