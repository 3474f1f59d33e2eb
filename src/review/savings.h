#pragma once

#include "plan/project.h"

namespace whittle::review {

struct SavingsOptions {
  plan::ProjectOptions project;
  std::string evidence;
  std::string format = "text";
};

// Prints what the store says of the last weeks. Returns the exit status. Throws InputError.
int savings(const SavingsOptions& options);

}  // namespace whittle::review
