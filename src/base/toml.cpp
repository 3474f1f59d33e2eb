#include "base/toml.h"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace whittle {

Json parse_toml(std::string_view text) {
  // The parser recurses once for each part of a dotted key.
  for (const std::string_view line : lines_of(text)) {
    if (std::count(line.begin(), line.end(), '.') > 1000) throw Error("a line has too many dots");
  }
  try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return parse_json(json.str());
  } catch (const toml::parse_error& error) {
    throw Error(std::string(error.description()));
  }
}

}  // namespace whittle
