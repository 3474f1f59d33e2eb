// Why work ran, in a few kinds, and what would remove each.
#pragma once

#include <map>

#include "select/decision.h"

namespace whittle::report {

struct Cause {
  std::string code;
  double duration = 0;
  size_t commits = 0;
  std::map<std::string, double> paths{};

  // With its costliest paths.
  std::string what() const;
  std::string_view remedy() const;
};

std::string cause_of(const select::Reason& reason, bool of_every_test);
bool names_dependencies(std::string_view path);

// By their codes, with durations in milliseconds.
std::map<std::string, Cause> causes_of(const select::Decision& decision);

}  // namespace whittle::report
