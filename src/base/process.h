#pragma once

#include <string>

#include "base/text.h"

namespace whittle {

// Runs a program in `folder`, without a shell, and returns its standard output. Throws Error, with
// the end of its standard error, if it fails or runs for longer than `seconds`.
std::string output_of(const Strings& argv, const std::string& folder, int seconds);

}  // namespace whittle
