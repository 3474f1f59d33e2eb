#pragma once

#include "plan/plan.h"

namespace whittle::plan {

struct GenerateOptions {
  PlanOptions plan;
  std::string format;
  bool omit_skipped = false;
  bool record = false;
  bool picker = false;
  bool score = false;
  size_t job_limit = 0;
  std::string apply_to{};
  std::string decision_file{};
  std::string report_file{};
  std::string later_file{};
  std::string first_decision{};  // of the same build
  std::string pick{};            // keys, one a line
  Strings ran{};
};

// Decides, and prints the decision in one format. Returns the exit status. Throws InputError.
int generate(GenerateOptions options);

}  // namespace whittle::plan
