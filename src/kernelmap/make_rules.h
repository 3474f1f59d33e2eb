#pragma once

#include <string_view>
#include <vector>

#include "base/text.h"

namespace whittle::kernelmap {

struct MakeRule {
  Strings outputs;
  Strings inputs;
};

// The rules of a depfile, or of a makefile that CMake wrote. Recipes and variables are passed over.
// Throws Error if the text is cut short.
std::vector<MakeRule> parse_make_rules(std::string_view text);

}  // namespace whittle::kernelmap
