// The recorder is the process that the CI started, so it takes the job's place towards the outside
// and gives the job what it would have had there: signals, timers, a process group, a terminal.
#pragma once

#include <functional>
#include <optional>

namespace whittle::recorder {

// Calls `job`, which must not return, in a new process. Gives its wait status, or nothing if no
// process could be made.
std::optional<int> stand_in_for(const std::function<void()>& job);

// Dies of the job's signal, or returns its exit status.
int end_as(int status);

}  // namespace whittle::recorder
