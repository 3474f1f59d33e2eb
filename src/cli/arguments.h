#pragma once

namespace whittle::cli {

// Reads the command line, runs its command, and returns the exit status. Throws InputError.
int dispatch(int argc, char** argv);

}  // namespace whittle::cli
