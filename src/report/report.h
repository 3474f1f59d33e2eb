#pragma once

#include <string>

#include "select/decision.h"

namespace whittle::report {

// For a terminal or a CI log.
std::string text(const select::Decision& decision);

// For a pull-request comment or an annotation. Long lists are cut to fit GitHub's limit.
std::string markdown(const select::Decision& decision);

}  // namespace whittle::report
