// The one place that works out which recording is a step's own, and its status.
#pragma once

#include "select/inputs.h"
#include "select/rules.h"

namespace whittle::select {

// What a recording is asked about. One whose job failed cannot allow skipping the step, but can
// still allow leaving out the tests that passed.
enum class Subject : uint8_t { Steps, Tests };

struct OwnRecording {
  RecordingStatus status;
  std::string backend;  // the step's, or else the one that it used
  const evidence::Recording* recording =
      nullptr;       // of its target and variant; never null if usable
  size_t index = 0;  // of that

  // True if its tests were told apart, so that whatever they opened is known.
  bool has_tests() const {
    return status.usable() && recording->suite && !recording->suite->tests.empty();
  }

  bool covers(uint32_t coverage) const {
    return status.usable() && (recording->covers & coverage) != 0;
  }
};

// One for each step. `stale` has, for each recording, why it is not fresh, or "".
std::vector<OwnRecording> own_recordings(const Inputs& inputs, const Strings& stale,
                                         Subject subject = Subject::Steps);

}  // namespace whittle::select
