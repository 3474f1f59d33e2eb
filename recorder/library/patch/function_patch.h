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
// Where the five bytes span two lines of the cache, the jump stays, and they run from the stub.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "library/patch/variables.h"

void patches_start(char** environment);
// Makes each function of one of the project's binaries report its first entry.
void patch_functions(struct link_map* object, const char* path);
void patches_object_closed(struct link_map* object);
// For a runner of Python tests.
void patches_in_new_scope(void);
void patches_end_test_interval(void);

// The rest is for a runner of native cases.

// Has the first function with one of these names, which end in null, call `around` in its place.
// That gets a way to call the real one, the index of its name, and its first three arguments.
typedef uintptr_t (*WrappedFunction)(uintptr_t, uintptr_t, uintptr_t);
typedef uintptr_t (*AroundFunction)(WrappedFunction real, size_t symbol,
                                    const uintptr_t* arguments);
void wrap_function(const char* const* symbols, AroundFunction around);
// Comes before any binary is loaded. `on_fork` is called in a fork that enters a function.
// Cases are watched in a job that is not recorded too, which knows no `root` of its own.
bool watch_by_case(const char* root, void (*on_load)(struct link_map*, const char* path),
                   void (*on_fork)(void));
// From now on the initialisers count for this scope.
void set_scope_of_registration(uint64_t scope);
void set_in_case(bool in_case);
// The job has changed the protection of these bytes.
void note_protected(uintptr_t start, size_t size);
// Counts the entered functions for the present scope, and calls `reach` with their variables.
void count_entered(void (*reach)(struct Variable*));
// Most of what a case enters is the standard library's and the framework's. Such a function that
// several cases in a row have entered counts for the present scope, and is not armed until woken.
void rest_boilerplate(void);
void wake_boilerplate(void);
// Makes them report again. If another thread may be inside them, they still count as entered, and
// it returns false.
enum Moment { kBeforeCase, kInCase, kAfterCase };
bool arm_entered(enum Moment moment);
// See drops_its_arguments(). The caller is among the entered functions.
bool caller_dropped_its_arguments(const void* return_address, unsigned char* slot);
