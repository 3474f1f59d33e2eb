#pragma once

#include "base/text.h"

namespace whittle::job {

struct AwaitOptions {
  Strings files;
  Strings urls;
  Strings command;
  std::string interval = "15s";
  std::string timeout = "30m";
  std::vector<int> hopeless;  // statuses of the command
};

// Waits until all of these hold. Throws Error if they do not in time, and InputError.
int await(const AwaitOptions& options);

}  // namespace whittle::job
