// Says which binaries are the project's, and so are worth watching.
//
// Those in the checkout are. But a library is often tested as it was installed, by a job with no
// sources: ctest starts /stage/bin/suite, which loads /stage/lib/libops.so. So a test's program is
// too, with the libraries beside it, and so is what a local wheel installed. A wrong guess costs
// only time, since the map says whose it is.
#pragma once

#include <stdbool.h>

// `root` is the checkout's, and `is_test` says that this program is a native test. False if nothing
// is to be watched.
bool own_binaries_start(char** environment, const char* root, bool is_test);
// The first call is for the program.
bool is_own_binary(const char* path);
// Most stripped binaries are other projects', also in a checkout that holds an environment.
bool is_likely_a_tool(const char* path);
