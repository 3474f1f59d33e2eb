#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace whittle::docker {

struct Instruction {
  int line = 0;
  std::string name;  // in lower case
  bool onbuild = false;
  Strings flags;  // "--from=x", as written
  std::string arguments;
  std::string heredocs;  // their bodies
};

struct Dockerfile {
  char escape = '\\';
  std::vector<Instruction> instructions;
};

// Docker takes its files as UTF-8, less a byte-order mark. Throws Error.
std::string_view docker_text(std::string_view bytes);

// Throws Error, with the line, on what it does not understand.
Dockerfile parse_dockerfile(std::string_view bytes);

// The arguments, from either the JSON form or the plain one. Quotes and variables stay.
Strings split_arguments(std::string_view arguments, char escape);

// Stands in expanded text for a value that only the build knows.
constexpr std::string_view kUnknown = "\x01";

// A variable's value; empty if only the build knows it.
using Lookup = std::function<std::optional<std::string>(const std::string&)>;

// Fills in variables, and removes quotes and escapes unless `keep_quotes`.
std::string expand(std::string_view word, char escape, const Lookup& lookup,
                   bool keep_quotes = false);

}  // namespace whittle::docker
