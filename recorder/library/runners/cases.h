// Tells apart the cases that run one after another in one process, and finds what they share.
//
// Each case is a unit of work. It reaches the variables that its functions refer to, and writes
// those whose objects differ when it ends. Whoever reaches a variable follows its last writer:
//
//   TEST(Db, Inserts) { insert(*db); }        changes the block behind `db`, so it leaves state
//   TEST(Db, Counts) { count(*db) == 1; }     refers to `db`, so insert() counts for it too
//   TEST(Math, Adds) { add(2, 3) == 5; }      refers to no variable, and owes nothing to either
//
// The making of a function's static is a unit of its own. If nothing of the case can have gone into
// it, any case would make the same, so the first has left nothing and only that unit is followed.
// What runs between two cases counts for all of them.
#pragma once

#include "case_table.h"
#include "library/patch/function_patch.h"

// False unless this process is the one that the supervisor's table is for.
bool cases_start(const char* run, uint64_t scope, char** argv);
// Null if the supervisor did not list it.
struct WhittleCase* find_case(uint64_t hash);
// Runs a case, which may be null, by a call of `real`. `parameter` is the block of the heap that
// holds what the framework gives to it, or null.
uintptr_t run_case(struct WhittleCase* test, const void* parameter, WrappedFunction real,
                   const uintptr_t* arguments);
// The work of listing a process's cases, and of putting them in order.
uint64_t scope_of_registration(uint64_t ambient);
