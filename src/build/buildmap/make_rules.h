#pragma once

#include <string_view>
#include <vector>

#include "base/text.h"

namespace whittle::buildmap {

struct MakeRule {
  Strings outputs;
  Strings inputs;
  std::string recipe;
};

// The rules of a depfile, or of a makefile that CMake wrote. Variables are passed over.
// Throws Error if the text is cut short.
std::vector<MakeRule> parse_make_rules(std::string_view text);

}  // namespace whittle::buildmap
