// What a process gets from git's own store, where no file of the checkout is opened. A short list
// of commands is understood; any other use of the store may depend on every commit.
//
// `git show HEAD:VERSION` opens only a pack, and is recorded as a read of VERSION. `git log` opens
// the same pack, and is recorded as a use of history. Nothing is recorded until a file of the
// checkout's store is opened, so a repository that a test makes for itself does not count.
//
// Who asks for the name of the branch is recorded too, since a pull request gets another answer.
#pragma once

#include <stdbool.h>

void git_start(int argc, char** argv);
// True in a git command that examines every file, and whose answer depends on none of them.
bool git_only_scans(void);
// The process opened `path`, which is resolved, to read it.
void git_file_opened(const char* path);
