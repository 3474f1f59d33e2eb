#include "library/runners/cases.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/patch/heap.h"
#include "library/patch/prologue.h"
#include "library/patch/snapshots.h"
#include "library/patch/symbols.h"
#include "library/patch/threads.h"
#include "library/program/paths.h"
#include "library/runners/libc_state.h"

enum { kDeepest = 32, kBatch = 64, kMostDestructors = 4096 };

// A case, or the making of a static inside it.
struct Unit {
  uint64_t scope;
  const struct Variable* guard;
  bool self_contained;
  const void* start;   // of the code that makes the static
  unsigned char slot;  // of an argument that this must not use
};

static struct WhittleCases* g_table;
static struct WhittleCase* g_case;  // that is running
static struct WhittleCase* g_last_case;
static struct Unit g_units[kDeepest];
static size_t g_depth;
static uint64_t g_loads;
static uint64_t g_process_state;  // as the case began
static bool g_process_changed;    // by a case
static uint64_t g_process_writer;
static uint64_t g_batch;  // the scope of the boilerplate that a few cases of one suite share
static bool g_reached_any;
static bool g_armed;             // all the functions were, after the last case
static size_t g_known_binaries;  // those with snapshots
static struct Variable g_parameter = {.name = 1, .of_thread = true};  // it lies in no binary

static struct {
  int (*acquire)(void*);
  void (*release)(void*);
  void (*abort)(void*);
  int (*at_exit)(void (*)(void*), void*, void*);
  int (*mprotect)(void*, size_t, int);
} g_real;

// The index of the first row that starts with `key` or more.
static size_t lower_bound(const void* rows, size_t row_size, size_t count, uint64_t key) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    const size_t middle = (low + high) / 2;
    if (*(const uint64_t*)((const char*)rows + middle * row_size) < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

uint64_t scope_of_registration(uint64_t ambient) {
  return whittle_test_scope(whittle_add_word(ambient, "registration")) | 1U;
}

static uint64_t new_scope(void) {
  static uint64_t count;
  return whittle_test_scope(g_case->scope * 0x9e3779b97f4a7c15U + ++count * 16) | 1U;
}

// What a scope's processes read from another's files is put down to the even scope before it.
static void follow(uint64_t scope) {
  static uint64_t last[2];  // many variables have one writer
  if (last[0] == scope && last[1] == current_scope()) return;
  last[0] = scope;
  last[1] = current_scope();
  uint64_t hashes[2];
  for (uint64_t odd = 0; odd < 2; ++odd) {
    char text[24] = "";
    append_number(text, sizeof text, (scope & ~(uint64_t)1) | odd);
    hashes[odd] = log_unused(kRecordFollows, NULL, text);
  }
  log_uses_of(hashes, 2);
}

static void note_reached(struct Variable* variable) { variable->reached = true; }

static void inherit(const struct Variable* variable) {
  if (variable->writer != 0) follow(variable->writer);
  // A new case, or another order, may change what it finds.
  if (variable->changed_by_case) follow(scope_of_registration(g_table->ambient));
  if (variable->wrote_unseen != NULL) variable->wrote_unseen->flags |= kCaseLeavesState;
  // A suite's set-up runs with any of its cases, so only another suite needs one of them to run.
  struct WhittleCase* const* around = variable->written_between;
  if (g_case == NULL || around[1] == NULL || around[1]->suite == g_case->suite) return;
  around[0]->flags |= kCaseLeavesState;
  around[1]->flags |= kCaseLeavesState;
}

static void reach(struct Variable* variable) {
  g_reached_any = true;
  if (g_depth > 1) {
    hold_heap(true);
    if (variable->left_by_case || variable->opaque ||
        (variable->family != g_units[g_depth - 1].guard->family && !variable->being_made &&
         differs_from_snapshot(variable)))
      g_units[g_depth - 1].self_contained = false;
    hold_heap(false);
  }
  variable->reached = true;
  if (g_depth > 1) inherit(variable);
}

static bool is_expected(uint64_t write) {
  const uint64_t* writes = (const uint64_t*)((struct WhittleCase*)(g_table + 1) + g_table->count);
  const size_t at = lower_bound(writes, sizeof *writes, g_table->expected, write);
  return at < g_table->expected && writes[at] == write;
}

// The plan knows who reads after the writes of the recording, and after no other.
static void check_write(uint64_t name) {
  const uint64_t write = g_case->digest * 0x9e3779b97f4a7c15U + name;
  char text[24] = "";
  append_hex(text, sizeof text, write, 16);
  log_record(kRecordExpected, text, "");
  if ((g_case->flags & kCaseIsChecked) != 0 && !is_expected(write)) g_case->flags |= kCaseSurprises;
}

static void note_case_wrote(struct Variable* variable) {
  if (!variable->being_made && !variable->of_one_case) check_write(variable->name);
  // A write that went by way of no variable may be read in the same way.
  if (!variable->reached && own_bytes_differ(variable)) variable->reached_by_all = true;
  if (variable->writer != 0) follow(variable->writer);
  if (variable->reached || variable->reached_by_all) {
    g_case->flags |= kCaseLeavesState;
    if (!variable->changed_by_case && !variable->being_made && !variable->of_one_case)
      g_case->flags |= kCaseWritesFirst;
  } else {
    variable->wrote_unseen = g_case;
  }
  variable->writer = current_scope();
  variable->left_by_case = true;
  variable->changed_by_case |= !variable->being_made;
}

// Whoever draws without seeding reads what the last case left. That one then leaves state.
static void settle_draws(void) {
  static struct Variable sequences[kSequences];
  for (size_t i = 0; i < kSequences; ++i) {
    const struct Draws draws = g_draws[i];
    g_draws[i] = (struct Draws){false, false};
    sequences[i].changed_by_case = true;
    if (draws.unseeded) inherit(&sequences[i]);
    if (!draws.moved || g_case == NULL) continue;
    check_write(2 + 2 * i + draws.unseeded);
    sequences[i].writer = current_scope();
    sequences[i].wrote_unseen = g_case;
  }
}

static void take_first_snapshots(void) {
  FOR_EACH_VARIABLE(variable) {
    if (variable->constant || binary < g_variables + g_known_binaries) continue;
    take_snapshot(variable, false);
    variable->reached = variable->being_made = false;
    // The case that loaded the library may have written anything there.
    if (g_case != NULL) variable->writer = g_case->scope;
  }
  g_known_binaries = g_binary_count;
}

// `next` is the case that is about to start, if none has just ended.
static void find_writes(struct WhittleCase* next) {
  hold_heap(true);
  locate_thread_variables();
  FOR_EACH_VARIABLE(variable) {
    if (variable->reached) for_each_held(variable, note_reached);
  }
  FOR_EACH_VARIABLE(variable) {
    if (variable->constant || binary >= g_variables + g_known_binaries) continue;
    const bool reached = variable->reached || variable->reached_by_all;
    if (reached && next == NULL) inherit(variable);
    if ((reached && variable->opaque) || differs_from_snapshot(variable)) {
      if (next == NULL) {
        note_case_wrote(variable);
      } else {
        variable->written_between[0] = g_last_case != NULL ? g_last_case : next;
        variable->written_between[1] = next;
      }
      take_snapshot(variable, false);
    }
    variable->reached = variable->provisional = variable->being_made = false;
  }
  take_first_snapshots();
  hold_heap(false);
}

// A suite's clean-up may check what its cases left, and the next one's set-up may build on it.
static void end_gap(struct WhittleCase* next) {
  // Only the framework runs inside a suite. What is still entered counts for the later cases.
  if (!g_armed && g_last_case != NULL && g_last_case->suite == next->suite) return;
  g_reached_any = false;
  count_entered(reach);
  if (g_reached_any && g_last_case != NULL) {
    FOR_EACH_VARIABLE(variable) {
      if (!variable->reached || !variable->left_by_case) continue;
      set_scope(g_last_case->scope | 1U);
      inherit(variable);
      set_scope(next->suite != g_last_case->suite ? next->suite : next->scope | 1U);
      inherit(variable);
    }
    set_scope(g_table->ambient);
  }
  if (g_reached_any || g_known_binaries < g_binary_count) find_writes(next);
}

static uint64_t microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void begin_case(struct WhittleCase* test) {
  static size_t in_batch;
  const bool new_suite = g_last_case == NULL || g_last_case->suite != test->suite;
  // Its set-up may have entered what was resting.
  if (new_suite && g_last_case != NULL && (g_last_case->flags & kCaseEndsSuite) == 0) {
    set_scope(test->suite);
    follow(g_batch);
  }
  g_case = test;
  if (new_suite || ++in_batch == kBatch) {
    wake_boilerplate();
    g_batch = new_scope();
    in_batch = 0;
  }
  arm_entered(kBeforeCase);
}

// What all the cases were given counts as one variable, since it is seldom written.
static void reach_parameter(const void* holder) {
  hold_heap(true);
  const struct Block block = block_at((uintptr_t)holder);
  g_parameter.start = block.size > sizeof holder ? block.start : 0;
  g_parameter.size = block.size;
  take_snapshot(&g_parameter, false);
  g_parameter.reached = g_parameter.span_count > 1 || g_parameter.opaque;
  if (g_parameter.reached) {
    inherit(&g_parameter);
    for_each_held(&g_parameter, note_reached);
    FOR_EACH_VARIABLE(variable) {
      if (variable->left_by_case && overlaps_last_snapshot(variable)) variable->reached = true;
    }
  }
  hold_heap(false);
}

static void find_write_to_parameter(void) {
  hold_heap(true);
  if (g_parameter.reached && (g_parameter.opaque || differs_from_snapshot(&g_parameter)))
    note_case_wrote(&g_parameter);
  hold_heap(false);
}

uintptr_t run_case(struct WhittleCase* test, const void* parameter, WrappedFunction real,
                   const uintptr_t* arguments) {
  if (test == NULL || g_case != NULL || !is_main_thread())
    return real(arguments[0], arguments[1], arguments[2]);
  set_runners_frame((uintptr_t)__builtin_frame_address(0));
  end_gap(test);
  settle_draws();
  begin_case(test);
  changes_belong_to(test->scope);
  test->flags |= kCaseStarted;
  g_units[0].scope = test->scope | 1U;
  g_depth = 1;
  set_scope(test->scope | 1U);
  follow(test->suite);
  follow(g_batch);
  if (g_process_writer != 0) follow(g_process_writer);
  reach_parameter(parameter);
  g_process_state = state_of_process();
  const uint64_t loads = g_loads;
  set_in_case(true);
  const uint64_t start = microseconds();

  const uintptr_t result = real(arguments[0], arguments[1], arguments[2]);

  test->microseconds += microseconds() - start;
  for (; g_depth > 1; --g_depth) {  // a jump has left them
    count_entered(reach);
    set_scope(g_units[g_depth - 2].scope);
    follow(g_units[g_depth - 1].scope);
  }
  set_in_case(false);
  count_entered(reach);
  // Nothing says what its forks reached.
  if (__atomic_exchange_n(&g_table->forked, 0, __ATOMIC_ACQ_REL) != 0) {
    FOR_EACH_VARIABLE(variable) inherit(variable);
  }
  changes_belong_to(0);
  find_write_to_parameter();
  find_writes(NULL);
  settle_draws();
  const bool changed_process = state_of_process() != g_process_state;
  if (changed_process || g_loads != loads) {
    test->flags |= kCaseLeavesState | (changed_process ? kCaseWritesFirst : 0);
    if (changed_process) check_write(0);
    g_process_changed |= changed_process;
    g_process_writer = test->scope;
  }
  set_scope(g_batch);
  rest_boilerplate();
  if ((test->flags & kCaseEndsSuite) != 0) wake_boilerplate();
  g_armed = arm_entered(kAfterCase);
  set_scope(g_table->ambient);
  g_last_case = test;
  g_case = NULL;
  g_depth = 0;
  return result;
}

static void mark_family(const struct Variable* guard) {
  FOR_EACH_VARIABLE(variable) variable->being_made |= variable->family == guard->family;
}

static int on_guard_acquire(void* address) {
  const int must_make = g_real.acquire(address);
  const struct Variable* guard =
      must_make != 0 && is_main_thread() && g_case != NULL ? variable_at((uintptr_t)address) : NULL;
  if (guard == NULL || g_depth == kDeepest) return must_make;
  unsigned char slot = 0;
  const bool self_contained = (guard->made_from_nothing ||
                               caller_dropped_its_arguments(__builtin_return_address(0), &slot)) &&
                              !g_process_changed && state_of_process() == g_process_state;
  mark_family(guard);
  if (!self_contained) return must_make;
  count_entered(reach);
  // Its readers in other batches must see all that it enters.
  wake_boilerplate();
  if (!arm_entered(kInCase)) return must_make;
  const uint64_t scope = new_scope();
  follow(scope);
  g_units[g_depth++] = (struct Unit){scope, guard, true, __builtin_return_address(0), slot};
  set_scope(scope);
  return must_make;
}

// `end` is that of the code that made it; null if it threw.
static void end_making(void* address, const void* end) {
  if (!is_main_thread() || g_depth < 2 || g_units[g_depth - 1].guard->start != (uintptr_t)address)
    return;
  count_entered(reach);
  const struct Unit unit = g_units[--g_depth];
  set_scope(g_units[g_depth - 1].scope);
  if (end == NULL || !unit.self_contained || may_use_slot(unit.start, end, unit.slot)) return;
  hold_heap(true);
  FOR_EACH_VARIABLE(variable) {
    if (variable->family != unit.guard->family || variable->constant) continue;
    take_snapshot(variable, true);
    variable->writer = unit.scope;
    variable->being_made = false;
  }
  hold_heap(false);
}

static void on_guard_release(void* address) {
  g_real.release(address);
  end_making(address, __builtin_return_address(0));
}

static void on_guard_abort(void* address) {
  g_real.abort(address);
  end_making(address, NULL);
}

struct Destructor {
  void (*function)(void*);
  void* object;
  uint64_t scope;
};

static void run_destructor(void* argument) {
  const struct Destructor* destructor = argument;
  if (g_case != NULL || !is_main_thread()) return destructor->function(destructor->object);
  wake_boilerplate();
  arm_entered(kBeforeCase);
  set_scope(destructor->scope);
  set_in_case(true);
  destructor->function(destructor->object);
  set_in_case(false);
  count_entered(note_reached);
  arm_entered(kAfterCase);
  set_scope(g_table->ambient);
}

// A static is destroyed only if it was made, so that is the work of whatever made it.
static int on_at_exit(void (*function)(void*), void* object, void* library) {
  static struct Destructor destructors[kMostDestructors];
  static size_t count;
  if (g_case == NULL || !is_main_thread() || count == kMostDestructors)
    return g_real.at_exit(function, object, library);
  destructors[count] = (struct Destructor){function, object, current_scope()};
  return g_real.at_exit(run_destructor, &destructors[count++], library);
}

static int on_mprotect(void* start, size_t size, int protection) {
  note_protected((uintptr_t)start, size);
  if ((protection & PROT_READ) == 0) note_unreadable((uintptr_t)start, size);
  return g_real.mprotect(start, size, protection);
}

static void* case_hook(const char* name, void* real, struct link_map* object) {
  (void)object;
#define HOOK(symbol, slot, hook)                          \
  if (g_real.slot == NULL && strcmp(name, symbol) == 0) { \
    *(void**)&g_real.slot = real;                         \
    return (void*)(hook);                                 \
  }
  HOOK("__cxa_guard_acquire", acquire, on_guard_acquire)
  HOOK("__cxa_guard_release", release, on_guard_release)
  HOOK("__cxa_guard_abort", abort, on_guard_abort)
  HOOK("__cxa_atexit", at_exit, on_at_exit)
  HOOK("mprotect", mprotect, on_mprotect)
#undef HOOK
  return NULL;
}

static void on_load(struct link_map* object, const char* path) {
  ++g_loads;
  const struct MappedElf elf = map_elf(path);
  note_loaded(object, &elf);
  unmap_elf(&elf);
  const bool is_libc = find_symbol(object, "gnu_get_libc_version") != NULL;
  if (is_libc) watch_heap(object);
  if (is_libc) redirect_symbols(object, libc_state_hook);
  if (is_libc || starts_with(name_of(path), "libstdc++.")) redirect_symbols(object, case_hook);
}

static void on_fork(void) { __atomic_store_n(&g_table->forked, 1, __ATOMIC_RELEASE); }

bool cases_start(const char* run, uint64_t scope, char** argv) {
  char path[PATH_MAX] = "";
  append(path, sizeof path, run);
  append(path, sizeof path, WHITTLE_CASES_SUFFIX);
  const int fd = open(path, O_RDWR | O_CLOEXEC);
  if (fd < 0) return false;
  const size_t size = (size_t)lseek(fd, 0, SEEK_END);
  struct WhittleCases* table = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  close(fd);
  if (table == MAP_FAILED) return false;
  if (table->ambient != scope) return munmap(table, size), false;
  set_scope_of_registration(scope_of_registration(scope));
  g_table = table;
  // A listing has no case to tell apart.
  if (table->count == 0 ||
      !watch_by_case(g_log->root[0] != '\0' ? g_log->root : table->root, on_load, on_fork))
    return false;
  snapshots_start((uintptr_t)argv);
  become_native_runner(scope);
  return true;
}

struct WhittleCase* find_case(uint64_t hash) {
  struct WhittleCase* cases = (struct WhittleCase*)(g_table + 1);
  const size_t low = lower_bound(cases, sizeof *cases, g_table->count, hash);
  return low < g_table->count && cases[low].hash == hash ? &cases[low] : NULL;
}
