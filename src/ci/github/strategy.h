#pragma once

#include <optional>

#include "base/json.h"

namespace whittle::ci::github {

// The `matrix` of each leg, in no particular order; one null for a job that has none. None if only
// a run can tell, or GitHub would refuse it.
std::optional<std::vector<Json>> legs_of(const Json& matrix);

// "3.12, ubuntu-latest": its values, by the order of their keys.
std::string leg_name(const Json& leg);

// `value` with every scalar as text, so that it compares equal however it was spelt.
Json canonical(const Json& value);

// Entries for `exclude` that take as many of the `idle` legs out of a matrix as can go, and leave
// the others as they are. A leg that `include` makes cannot go, and one always stays.
Json excluding(Json matrix, const std::vector<Json>& idle);

}  // namespace whittle::ci::github
