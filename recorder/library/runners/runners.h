// The library's part in telling apart the tests of a native runner, which has no plug-ins.
//
// Say a job starts `ctest -j4`. The hook on exec finds that the program is a runner, and starts
// `whittle-record --ctest /usr/bin/ctest ctest -j4` in its place. That lists the tests, leaves a
// file in the job's folder for each, and starts the real ctest with WHITTLE_RUNNER=ctest. There the
// library knows each test by a hash, and gives its work that test's scope.
//
// A test of ctest that is a whole GoogleTest program gets a supervisor of its own in the same way.
//
// Work that cannot be matched to a listed test counts for all tests.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What a folder of recorder/runners/ defines for the library.
struct RunnerHooks {
  // Whether a program that is about to start is this runner.
  bool (*is_program)(const char* path);
  // Is called before any binary is loaded, in the real runner and in what it starts. `run` is the
  // start of its supervisor's paths. False if this process is not the runner.
  bool (*start)(char** argv, const char* run, uint64_t scope);
  // The hash of the test that a command is. Null for a runner whose tests run in its own process,
  // and which uses cases.h.
  uint64_t (*hash_of_command)(char* const* argv);
  // True for a command that runs one case, however many its program gains. It may be null.
  bool (*runs_one_case)(char* const* argv);
};

void runners_start(int argc, char** argv, char** environment);
// True in a runner that only starts its tests, so that its own work serves none of them.
bool starts_tests_as_programs(void);
// The flag by which the recorder takes the place of a runner that is about to start; or null.
const char* runner_flag(const char* path, char* const* environment);
// The scope of a process that is about to start with these arguments.
uint64_t scope_for_program(char* const* argv);
