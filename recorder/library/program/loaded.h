// The binaries that this process has loaded, and the functions that an instrumented one enters.
#pragma once

#include <link.h>
#include <stdbool.h>

void note_binary(const char* path);
void host_object_opened(struct link_map* object, const char* path);
void host_object_closed(struct link_map* object);
bool is_loaded(const char* path);
// The process has a function-entry hook of its own, so ours is never called.
void host_functions_unseen(void);
void host_function_entered(void* function, void* caller);
