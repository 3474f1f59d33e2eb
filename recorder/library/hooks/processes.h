// Hooks that follow a process into the programs that it starts. The library reaches a child only
// through the environment, and the job is free to give its child any other.
//
// Say a test runs `env -i make`. The hook on execve finds no LD_AUDIT in the new environment, and
// puts it back, with the job's folder and the test's scope. Had `make` been a static program, no
// variable would have helped, and the hook would have recorded that it ran unfollowed.
#pragma once

#include <link.h>

void processes_start(char** argv);
// The replacement for a function of libc, or null.
void* process_hook(const char* name, void* real, struct link_map* object);
