// What wraps a step's command, as plain POSIX sh. A platform escapes it, and says how a decision
// reaches the job and how its recordings leave.
//
// The wrapper must never change how the job ends. So it runs the command once, in the shell that
// would have run it, and bare if whittle cannot start there. For `pytest` on main it comes to:
//
//   set -- sh -e -c pytest
//   if whittle-record --version; then whittle-record --step unit --out DIR -- "$@" || status=$?
//   else "$@" || status=$?; fi
//   exit $status
//
// The GitHub action has no command to wrap, and starts `whittle job` for the later steps to join.
// That and `whittle run` both end in job::start().
#pragma once

#include <optional>

#include "base/text.h"

namespace whittle::ci {

struct WrappedJob {
  std::string key;

  struct Recording {
    std::string variant;
    std::string shard;  // "I/N"; "" if the CI's variables say
    bool tests;
    Strings checkers;       // beside those that the recorder knows
    Strings project_flags;  // by which `inspect` reads the same config and pipeline
  };
  std::optional<Recording> recording{};

  // For a job that leaves tests out.
  struct Decision {
    std::string file;     // as it stands between double quotes
    std::string fetch{};  // lines that put it there, if they can
    std::string clean_up{};
    bool has_attempts_beside = false;  // the recordings of the job's earlier ones, if it has any
  };
  std::optional<Decision> decision{};

  Strings build_folders{};  // to map, after a command that passed
  std::string target{};

  std::string tools{};   // the folder of whittle's programs, with its slash; "" for the PATH
  std::string folder{};  // for recordings and maps
  std::string commit{};  // where there may be no .git
  std::string first{};   // lines that run before the command
  std::string last{};    // lines that run after it, however it ended
};

// Turns the script in "$1" into a command in "$@", which runs it in the present shell with that
// shell's options. With `may_name_file`, a script that only names a file runs that as a program.
std::string in_the_same_shell(bool may_name_file);

// Runs "$@", and exits with its status.
std::string job_script(const WrappedJob& job);

}  // namespace whittle::ci
