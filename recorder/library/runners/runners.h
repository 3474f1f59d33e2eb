// The library's part in telling apart the tests of ctest and GoogleTest. The recorder's program
// takes such a runner's place, lists its tests, and starts it again; see recorder/runners/.
//
// Work that cannot be matched to a listed test is everybody's.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void runners_start(int argc, char** argv, char** environment);
bool is_ctest(void);
// The flag by which the recorder takes the place of a runner that is about to start; or null.
const char* runner_flag(const char* path, char* const* environment);
// The scope of a process that is about to start with these arguments.
uint64_t scope_for_program(char* const* argv);
