#pragma once

namespace whittle::cli {

// Makes a crash exit 1 with a message. The agent takes an empty upload for success, so it also gets
// a failing pipeline. libgit2 can crash on a corrupt index of a pack.
void report_crashes(bool feeds_agent);

}  // namespace whittle::cli
