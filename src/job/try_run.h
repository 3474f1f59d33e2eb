// `whittle try`: what a project would save, from one run of its tests.
#pragma once

#include "base/text.h"

namespace whittle::job {

struct TryOptions {
  size_t commits = 50;
  std::string format = "text";
  std::string page;
  Strings build_folders;
  Strings command;
};

// Returns the exit status. Throws InputError.
int try_out(const TryOptions& options);

}  // namespace whittle::job
