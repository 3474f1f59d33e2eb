// What a process gets from git's own store, where no file of the checkout is opened. A short list
// of commands is understood; any other use of the store may depend on every commit.
#pragma once

#include <stdbool.h>

void git_start(int argc, char** argv);
// True in a git command that examines every file, and whose answer depends on none of them.
bool git_only_scans(void);
// The process opened `path`, which is resolved, to read it.
void git_file_opened(const char* path);
