// Whether the recorder can follow a program that is about to start. One that it cannot follow may
// read anything unseen, so the recording must say that it ran.
#pragma once

#include <stdbool.h>

void followable_start(void);
// Of this library.
const char* library_path(void);
// True if the program will report. If not, that is recorded, and `loadable` is cleared if its
// linker would even refuse LD_AUDIT.
bool check_program(const char* path, char* const* argv, char* const* environment, bool* loadable);
// Why no program with this environment could report, or null.
const char* why_out_of_reach(char* const* environment);
