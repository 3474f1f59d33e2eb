// Says for each run of a test runner whether any test really ran in it. A job that runs pytest
// twice may pass the first run and skip all of the second, whose code no recording has then seen.
#pragma once

#include <stdbool.h>

// `supervised`: the recorder started this runner, and tells of its tests.
void test_runs_start(int argc, char** argv, char** environment, bool supervised);
// Takes what a runner's record says of its run. `first` is "" for a record of one part.
void note_test_run(char kind, const char* first, const char* text);

// ctest is followed by the files that it keeps, since it is supervised only for single tests.
void ctest_opens(const char* path);
// True if the file is a log of the tests.
bool ctest_renames(const char* from, const char* to);
