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
  std::string head{};
  bool keeps_passes = false;
  Strings show_output{};
  std::optional<select::Deal> deal{};  // if the step's other jobs are sure to have the same
};

// The choice of a job that leaves nothing out. It still tells what the other shards' tests prepare.
Json with_all_tests(const Json& choice);

// From a saved decision. None if that is of another commit than `head`, which may be "". Throws.
std::optional<StepInstruction> saved_instruction(const std::string& file, const std::string& key,
                                                 const std::string& head);

// Decides now. Throws.
StepInstruction fresh_instruction(const plan::PlanOptions& options, const std::string& key);

}  // namespace whittle::job
