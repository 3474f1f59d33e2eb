#pragma once

#include "select/step_recordings.h"

namespace whittle::select {

// The running steps that would show nothing which another does not, each with that other.
// `recorded` is by step.
std::map<size_t, size_t> spare_importers(const Inputs& inputs, const StepRecordings& recorded,
                                         const Decision& decision);

}  // namespace whittle::select
