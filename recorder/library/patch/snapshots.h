// Finds out whether the object behind a variable has changed.
//
// `static Db* db` stays the same when a test adds a row. So a variable's snapshot holds a hash of
// each block that it leads to: its own 8 bytes, the Db, and the Db's array of rows. There are no
// types to go by, so every word that points into a block or a variable counts as a pointer.
//
// A pointer to any other memory, such as a GPU's or another allocator's, makes the object opaque.
// So does too great a size. A pointer into another project's library is not followed.
#pragma once

#include "library/patch/variables.h"

// `stack_top` is above the first frame.
void snapshots_start(uintptr_t stack_top);
void note_loaded(const struct link_map* object, const struct MappedElf* elf);
// The job has made these bytes unreadable.
void note_unreadable(uintptr_t start, size_t size);
// The frames above this one outlive the tests.
void set_runners_frame(uintptr_t frame);

// These two need the heap to be held. A snapshot in the middle of a test is `provisional`.
void take_snapshot(struct Variable* variable, bool provisional);
bool differs_from_snapshot(struct Variable* variable);
bool own_bytes_differ(const struct Variable* variable);
// True if it led to some of the same memory as the variable whose snapshot was just taken.
bool overlaps_last_snapshot(const struct Variable* variable);
// Calls `each` for the variables that it led to, itself among them.
void for_each_held(const struct Variable* variable, void (*each)(struct Variable*));
