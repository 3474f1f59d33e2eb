// Whether evidence still holds at the base.
#pragma once

#include "select/own_recordings.h"

namespace whittle::select {

// Why evidence made at `time` and last checked at `commit` is out of date whatever changed; or "".
std::string expiry(const Inputs& inputs, const std::string& commit, int64_t time);

// Why the drift has left a map no longer describing the build; "" if it has not.
std::string outdated(const Inputs& inputs, size_t index);

// What the drift leaves of one recording.
struct Freshness {
  std::string problem;  // why it leaves nothing; or ""
  TestSet tests{};  // if the subject is tests: those that passed, and that the drift did not hit
};

// One for each recording.
std::vector<Freshness> freshness(const Inputs& inputs, Subject subject);

// The problems alone, for steps.
Strings staleness(const Inputs& inputs);

}  // namespace whittle::select
