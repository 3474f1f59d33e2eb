#pragma once

#include "base/text.h"

namespace whittle::setup {

struct InitOptions {
  std::string repo = ".";
  std::string platform;
  Strings workflows;
  std::string action;
  bool in_job = false;
};

// Writes the files that a project lacks. Returns the exit status. Throws InputError.
int init(const InitOptions& options);

}  // namespace whittle::setup
