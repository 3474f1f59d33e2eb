// What Python has said that it is doing, which changes what its use of a path means.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Of this thread, in the bits that protocol.def names. `doing` is true for any of them.
void set_activity(uintptr_t bits);
bool doing(uintptr_t bits);

// The kind of record for the next file that this thread opens, if that is a module; 0 for none.
void set_next_open(char kind);
char take_next_open(void);

// pytest examines Python files only to find its tests.
void set_collecting(bool collecting);
bool is_collecting(void);

// An interpreter is loaded, and has not found our sitecustomize. An isolated one never will.
void set_python_waiting(bool waiting);
bool is_python_waiting(void);
