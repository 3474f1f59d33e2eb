// `whittle try`: what a project would save, from one run of its tests.
#pragma once

#include "base/text.h"

namespace whittle::job {

struct TryOptions {
  size_t commits = 50;
  size_t every = 1;            // commits between recordings
  size_t build_seconds = 300;  // for building past commits
  std::string format = "text";
  std::string page;
  std::string kept;  // the folder that keeps the recording; "" for the usual one
  Strings build_folders;
  Strings command;  // none to judge the kept recording again
};

// Returns the exit status. Throws InputError.
int try_out(const TryOptions& options);

}  // namespace whittle::job
