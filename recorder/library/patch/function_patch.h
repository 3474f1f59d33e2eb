// Sees which functions of an ordinary build are entered, at the cost of one detour each. Such a
// build has no hooks, and a breakpoint or a tracer would change what the job sees.
//
// A function's first five bytes become a jump to a stub of its own, which reports it, puts the
// bytes back, and goes on:
//
//   as built         as loaded        add's stub                     after the first call
//   add: push %rbp   add: jmp stub    call detour   logs "add",      add: push %rbp
//        ...              ...         jmp add       restores add          ...
//
// The jump is written as the binary is mapped, before any thread can be in it, and the bytes go
// back in one store. A function that cannot be treated so counts as entered. Between two tests the
// jumps are written again, so that each test reports its own functions. Only x86-64 is patched.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

void patches_start(char** environment);
// Makes each function of one of the project's binaries report its first entry.
void patch_functions(struct link_map* object, const char* path);
void patches_object_closed(struct link_map* object);
// Makes those that were entered since the last call report again, or else count for all tests.
void patch_entered_again(bool in_test);
// A hash of the variables of the watched binaries, and of which binaries are loaded.
uint64_t native_state(void);
// Has the first function of this name, which takes one pointer, call `around` in its place. That
// gets a way to call the real one. It holds for binaries that are loaded from now on.
typedef void (*AroundFunction)(void (*real)(void*), void* argument);
void wrap_function(const char* symbol, AroundFunction around);
// For a runner of Python tests.
void patches_in_new_scope(void);
void patches_end_test_interval(void);
