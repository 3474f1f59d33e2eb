// The library that LD_AUDIT loads into every process of a recorded job.
//
// When the dynamic linker has mapped libc or a GPU runtime, and before anything binds to it, the
// entries of its symbol table are pointed at hooks. That one edit catches linked calls, taken
// addresses, -fno-plt and dlsym alike, exports no symbol, and leaves LD_PRELOAD to the job.
//
// Hooks run on the job's threads, in signal handlers and after vfork, against a second copy of
// libc. So they take no lock and use no malloc, stdio or thread-local storage, and they cannot
// disturb errno.
#pragma once

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format.h"
#include "log_layout.h"

// log.c
extern struct WhittleLog* g_log;
extern char g_folder[];
bool log_open(const char* folder);
// `first` may be null. Each returns true if the record is new to this job, or to the scope.
enum { kForEverybody = 0x80 };  // in a kind: it counts for all tests, whichever is running
bool log_record(char kind, const char* first, const char* second);
bool log_first_time(const char* a, const char* b);
// Writes a record whether or not it is new.
void log_again(char kind, const char* text);
bool log_has(uint64_t hash, bool remember);
// True if a program that this process starts can open the log too.
bool log_within_reach(void);
// text.c
// Appends to a string of at most `size` bytes with its NUL. False if it does not fit.
bool append(char* out, size_t size, const char* text);
void append_hex(char* out, size_t size, uint64_t value, int digits);
void append_number(char* out, size_t size, uint64_t value);
// With no NUL.
void write_hex(char* out, uint64_t value, int digits);

bool starts_with(const char* text, const char* prefix);
bool ends_with(const char* text, const char* suffix);
// `words` has a space between each two. One that ends in `*` is a prefix.
bool is_one_of(const char* word, const char* words);
const char* name_of(const char* path);
// The value of the entry that starts with `prefix`, or null.
const char* value_in(char* const* environment, const char* prefix);

// rings.c
void ring_made(int fd, const void* parameters);
void ring_entered(int fd, unsigned submitted, unsigned flags);

// table.c: a map from addresses that is safe under threads and fork.
struct Cell {
  uintptr_t key;
  const char* name;
  uintptr_t value;
};
struct Table {
  struct Cell* cells;
  size_t size;  // a power of two
};
// Null if the table is full, or if `key` is absent and `create` is false.
struct Cell* table_cell(struct Table* table, uintptr_t key, bool create);
const char* keep_string(const char* text);
// Maps zeroed memory into `*place` unless another thread got there first. Null if there is none.
void* lazily(void** place, size_t size);

// scopes.c. A round is the time from one test's end to the next one's.
extern uint64_t g_scope;
extern uint64_t g_open_writers;  // the bits that each use gives its thing; see state.c
void scopes_start(char** environment, bool only_checks);
// These return true for the first use in the scope.
bool use_record(uint64_t hash, bool for_everybody);
bool use_thing(struct Cell* thing);
struct Cell* thing_of(uint64_t hash);
// For a process that is about to start, and in one that has been forked.
uint64_t scope_for_child(void);
void forked_into(uint64_t scope);
// False in a process that a test started.
bool become_runner(void);
bool is_runner(void);
void enter_scope(uint64_t scope);
// Gives the bit to all that was used since this round's first use of `thing`.
void mark_since_first(const struct Cell* thing, uint64_t writer);
// Adds to the present scope what has one of these bits.
void share_work_of(uint64_t writers);
void end_round(void);
// The scope of the next process that the runner's tests started, or 0. One that has ended is given
// only once.
uint64_t next_child(size_t* at, uint64_t runner, bool* alive);

// python.c
void python_found(struct link_map* object);
// Puts the library's functions for Python in sys._whittle.
void python_lend_functions(void);

// hooks.c. No hooked function takes a floating-point argument or more than kArguments words, so one
// shape of wrapper serves them all.
enum { kArguments = 18 };
typedef uintptr_t Word;
struct Site;
typedef Word (*Handler)(const struct Site* site, Word* arguments);
struct Hook {
  const char* name;
  Handler handler;
  int a;  // for the handler: most often, which arguments it should look at
  int b;
};
struct Site {
  const struct Hook* hook;
  void* real;
  struct link_map* owner;
};
Word call_real(const struct Site* site, const Word* arguments);
// A function that runs the hook in place of `real`.
void* wrap(const struct Hook* hook, void* real, struct link_map* owner);
const struct Hook* find_hook(const struct Hook* table, const char* name);

// symbols.c
void* find_symbol(struct link_map* object, const char* name);
// Points each function that `object` defines at what `replace` returns, unless that is null.
void redirect_symbols(struct link_map* object,
                      void* (*replace)(const char* name, void* real, struct link_map* object));

// The program headers of a library, in memory; none if they cannot be found.
const ElfW(Phdr) * segments_of(const struct link_map* object, size_t* count);

// static_tls.c. These do not return if they restart the program.
void leave_if_without_libc(const struct link_map* program, char** argv, char** environment);
void make_room_for_tls(const struct link_map* object, char** argv, char** environment);

// binaries.c
struct Image {
  const unsigned char* bytes;
  size_t size;
  const ElfW(Phdr) * segments;  // null unless it is an ELF file for this machine
  size_t count;
};
struct Image map_image(const char* path);
void unmap_image(const struct Image* image);
void note_binary(const char* path);
// Why a program cannot be followed, or null. `loadable` is whether LD_AUDIT suits it at all.
const char* why_unfollowable(const char* path, bool* loadable);
void host_object_opened(struct link_map* object, const char* path);
void host_object_closed(struct link_map* object);
bool is_loaded(const char* path);
// The process has a function-entry hook of its own, so ours is never called.
void host_functions_unseen(void);
void host_function_entered(void* function, void* caller);

// entries.c
void entries_start(char** environment);
// Makes each function of one of the project's binaries report its first entry.
void watch_entries(struct link_map* object, const char* path);
void entries_closed(struct link_map* object);
// Makes those that were entered since the last call report again, or else count for all tests.
void watch_entries_again(bool in_test);
// A hash of the variables of the watched binaries, and of which binaries are loaded.
uint64_t native_state(void);
// For a runner of Python tests.
void entries_in_new_scope(void);
void entries_end_round(void);

// runners.c
void runners_start(int argc, char** argv, char** environment);
bool is_ctest(void);
// The flag by which the recorder takes the place of a runner that is about to start; or null.
const char* runner_flag(const char* path, char* const* environment);
// The scope of a process that is about to start with these arguments.
uint64_t scope_for_program(char* const* argv);
// True if this process is a GoogleTest program whose tests are told apart.
bool runs_googletest(void);
void run_googletest_case(void (*run)(void*), void* test);

// Each of these gives the replacement for a function of libc or of a GPU runtime, or null.
void* file_hook(const char* name, void* real, struct link_map* object);
void* process_hook(const char* name, void* real, struct link_map* object);
void* gpu_hook(const char* name, void* real, struct link_map* object);

// files.c
void note_path(char kind, int folder_fd, const char* path);
void note_named(char kind, const char* first, int folder_fd, const char* path);
// `out` has room for PATH_MAX bytes.
bool path_of_fd(int fd, char* out);
void python_loaded(void);

// git.c
void git_start(int argc, char** argv);
// True in a git command that examines every file, and whose answer depends on none of them.
bool git_only_scans(void);
// The process opened `path`, which is resolved, to read it.
void git_file_opened(const char* path);

// tools.c
#define WHITTLE_TOOL_VARIABLE "WHITTLE_TOOL"
void tools_start(int argc, char** argv, char** environment);
// True for ptxas, which looks at a kernel's source only to fill its table of lines.
bool only_dates_sources(void);
// True for a linter, a formatter or a type checker.
bool only_checks(int argc, char** argv);
// What a record of `kind` means in this process. Sets `tool` if the result takes an id.
char kind_for_tool(char kind, const char* path, const char** tool);
// The variable that makes a child a part of this process's compile or link; null if it is none.
char* tool_entry(void);
// What this process is to a file that it writes, as kRecordMade has it.
const char* kind_of_writer(void);

// processes.c
void processes_start(char*** environment);
// The value of the job's variable that starts with `prefix`, as it is now; or null.
const char* job_variable(const char* prefix);
// A hash of the environment and the working folder.
uint64_t state_of_process(void);
