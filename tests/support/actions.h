#pragma once

#include "base/json.h"

namespace whittle::test {

// What a script of support/actions/ prints for this input. Those ask GitHub's own parser and
// evaluator, and scripts/test bundles them again after an edit.
std::string ask_actions(const std::string& script, const Json& input);

}  // namespace whittle::test
