#pragma once

#include <string>

#include "base/json.h"
#include "select/decision.h"

namespace whittle::report {

std::string json(const select::Decision& decision);

// A JSON array of the running steps' keys, on one line.
std::string keys(const select::Decision& decision);

// How many of a job's first runners may leave out what a step's `tests` lists.
uint32_t runners_of(const Json& tests);

// The steps of a decision that json() wrote, each followed by its legs. Throws.
std::vector<const Json*> entries_of(const Json& decision);

}  // namespace whittle::report
