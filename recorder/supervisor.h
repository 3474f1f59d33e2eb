// The recorder is the process that the CI started, so it takes the job's place towards the outside
// and gives the job what it would have had there: signals, timers, a process group, a terminal.
#pragma once

#include <functional>
#include <optional>

namespace whittle::recorder {

struct Ending {
  int status;        // as wait() gives it
  bool interrupted;  // it was told to stop, so status 0 does not say that it did all its work
};

// Calls `job`, which must not return, in a new process. Gives nothing if none could be made.
std::optional<Ending> supervise(const std::function<void()>& job);

// Dies of the job's signal, or returns its exit status.
int end_as(int status);

}  // namespace whittle::recorder
