// Hooks that follow a process into the programs that it starts.
#pragma once

#include <link.h>

void processes_start(void);
// The replacement for a function of libc, or null.
void* process_hook(const char* name, void* real, struct link_map* object);
