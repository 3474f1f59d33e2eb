#pragma once

#include <string>
#include <vector>

#include "base/text.h"

namespace whittle::cli {

struct CommandWords {
  std::string name;
  Strings flags;
  std::vector<std::pair<std::string, Strings>> choices;  // of the flags that have a fixed set
};

// A script for bash, zsh or fish.
std::string completion_script(const std::string& shell, const std::vector<CommandWords>& commands);

}  // namespace whittle::cli
