// The reasons to run a step that outrank any proof.
#pragma once

#include "select/results.h"

namespace whittle::select {

// Those that no one path gives.
void run_for_change(const Context& at, StepResults& out);

// Returns true if the path runs every step.
bool run_for_file(const Context& at, const FileEvidence& seen, StepResults& out);

// For what two builds made differently.
void run_for_build_diff(const Context& at, const FileEvidence& seen, StepResults& out);

}  // namespace whittle::select
