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
  // What has drifted, but can still use only what its code mentions.
  bool is_bounded = false;  // the step, if `problem` is only that it has drifted
  TestSet out_of_reach{};   // for one change: the tests that no drift could bring to use it
  TestSet bounded{};        // the other tests that passed
};

// One for each recording.
std::vector<Freshness> freshness(const Inputs& inputs, Subject subject);

// The same for one change. Work counts as fresh if its drift cannot have brought it to use that.
std::vector<Freshness> freshness_for_change(const Inputs& inputs, Subject subject);

// The problems alone, for steps.
Strings problems(const std::vector<Freshness>& all);

}  // namespace whittle::select
