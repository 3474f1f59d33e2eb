// Whether evidence still holds at the base.
#pragma once

#include "select/inputs.h"

namespace whittle::select {

// Why evidence made at `time` and last checked at `commit` is out of date whatever changed; or "".
std::string expiry(const Inputs& inputs, const std::string& commit, int64_t time);

// Why the drift has left a map no longer describing the build; "" if it has not.
std::string outdated(const Inputs& inputs, size_t index);

// For each recording, why it is not fresh at the base, or "". A recording is fresh when its
// step could be skipped for the drift since its commit, taking it as fresh meanwhile.
Strings staleness(const Inputs& inputs);

}  // namespace whittle::select
