// Says whose work each record is: a test's, a shared fixture's, or that of all tests.
//
// The log holds a record once, however often it comes. So if test_a (scope 6) and test_b (scope 8)
// both open data.csv, there is one record of the file, and two notes of use: "6 used it" and "8
// used it". A note names the record by its hash.
//
// Most processes stay in the scope that they were started in, and log each use at once. A Python
// runner switches scopes all the time, and uses a record at every call. It keeps a slot for each
// record, and logs a scope's uses when it leaves that scope.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { kForAllTests = 0x80 };  // in a kind: it counts for all tests, whichever is running
// Writes the record unless the job has it, and notes its use. `first` may be null. True if it is
// new to the job, or to the scope.
bool log_record(char kind, const char* first, const char* second);

void scopes_start(char** environment, bool only_checks);
uint64_t current_scope(void);
// False in scope 0, in the search for test files, and in a linter.
bool in_test_scope(void);
// For a native runner, whose uses are logged at once.
void set_scope(uint64_t scope);
// This process will call set_scope() for each of its tests, which share what it has loaded.
// That counts for the scope `ambient`.
void become_native_runner(uint64_t ambient);
void log_record_in(uint64_t scope, char kind, const char* first, const char* second);
// Writes the record unless the job has it, and returns its hash for log_uses_of().
uint64_t log_unused(char kind, const char* first, const char* second);
// Notes that the present scope used these records, which the log has.
void log_uses_of(const uint64_t* hashes, size_t count);
// True in a runner of either kind.
bool runs_several_tests(void);

struct RecordSlot {
  uintptr_t hash;
  uint64_t writers;    // the bit of each writer inside whose call it was used; see python/writers.h
  uint64_t last_used;  // by a count that rises at each use
};
extern uint64_t g_open_writers;  // the bits that each use gives its slot

// These return true for the first use in the scope.
bool use_record(uint64_t hash, bool for_all_tests);
bool use_slot(struct RecordSlot* slot);
struct RecordSlot* slot_of(uint64_t hash);
// For a process that is about to start, and in one that has been forked.
uint64_t scope_for_child(void);
void forked_into(uint64_t scope);

// The rest is for a Python runner. A test interval is the time from one test's end to the next
// one's.

// False in a process that a test started.
bool become_runner(void);
bool is_runner(void);
void enter_scope(uint64_t scope);
// Gives the bit to all that was used since this test interval's first use of `slot`.
void mark_since_first(const struct RecordSlot* slot, uint64_t writer);
// A count that rises at each use.
uint64_t use_clock(void);
// Adds to the present scope what this test interval first used by the time `until`; with `writers`,
// only what has one of those bits.
void share_work(uint64_t writers, uint64_t until);
void end_test_interval(void);
// The scope of the next process that the runner's tests started, or 0. One that has ended is given
// only once.
uint64_t next_child(size_t* at, uint64_t runner, bool* alive);
