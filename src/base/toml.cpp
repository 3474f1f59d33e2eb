#include "base/toml.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

// toml++ asserts things that bad input makes false, and under NDEBUG lets the compiler assume them.
// Without either, it goes on to report the error.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace whittle {

Json parse_toml(std::string_view text) {
  // The parser recurses once for each part of a dotted key.
  for (const std::string_view line : lines_of(text)) {
    if (std::count(line.begin(), line.end(), '.') > 1000) throw Error("a line has too many dots");
  }
  if (valid_utf8(text) != text) throw Error("it is not UTF-8");
  // toml++ 3.3 has undefined behaviour where it asks whether a letter such as é is a space.
  std::string ascii;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    ascii += byte < 0x80 && c != '`' ? std::string(1, c) : fmt::format("`{:02x}", byte);
  }
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(ascii));
    return parse_json(json.str());
  } catch (const toml::parse_error& error) {
    throw Error(std::string(error.description()));
  }
}

}  // namespace whittle
