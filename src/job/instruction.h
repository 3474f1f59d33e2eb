// What a decision says of one step, as its job needs it.
#pragma once

#include "base/json.h"
#include "plan/plan.h"

namespace whittle::job {

struct StepInstruction {
  bool run = true;
  std::string why;
  std::string variant{};
  Json tests{};  // null unless the step selects them
  bool shadow = false;
  Strings checkers{};
};

// From a saved decision. None if that is of another commit than `head`, which may be "". Throws.
std::optional<StepInstruction> saved_instruction(const std::string& file, const std::string& key,
                                                 const std::string& head);

// Decides now. Throws.
StepInstruction fresh_instruction(const plan::PlanOptions& options, const std::string& key,
                                  bool shadow = false);

}  // namespace whittle::job
