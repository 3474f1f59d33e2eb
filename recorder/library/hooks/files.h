// Hooks on the functions of libc that name a file.
#pragma once

#include <link.h>

// The replacement for a function of libc, or null.
void* file_hook(const char* name, void* real, struct link_map* object);
