#pragma once

#include <string>

#include "select/decision.h"

namespace whittle::report {

std::string json(const select::Decision& decision);

// A JSON array of the running steps' keys, on one line.
std::string keys(const select::Decision& decision);

}  // namespace whittle::report
