#include "library/log/scopes.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format.h"
#include "library/base/table.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "log_layout.h"

enum { kMostUses = 1 << 20, kBatch = 128 };

struct Use {
  struct RecordSlot* slot;
  uint64_t tick;
};

static uint64_t g_scope;
uint64_t g_open_writers;
static bool g_runner;
static bool g_native_runner;
static uint64_t g_ambient;
static struct Table g_slots = {NULL, sizeof(struct RecordSlot), 1 << 20};
static uint64_t g_tick;
static uint64_t g_entered_at;
static struct Use* g_uses;  // of this test interval, in order
static size_t g_use_count;
static size_t g_logged;

static void log_uses(uint64_t scope, const struct Use* uses, size_t count, uint64_t writers) {
  char text[16 * (kBatch + 1) + 1];
  size_t filled = 0;
  for (size_t i = 0; i < count; ++i) {
    const struct RecordSlot* slot = uses[i].slot;
    if (slot != NULL && (writers == 0 || (slot->writers & writers) != 0))
      write_hex(text + 16 * ++filled, slot->hash, 16);
    if (filled == kBatch || (filled > 0 && i + 1 == count)) {
      write_hex(text, scope, 16);
      text[16 * (filled + 1)] = '\0';
      log_write(kRecordUses, NULL, text);
      filled = 0;
    }
  }
}

static bool use_at_once(uint64_t scope, uint64_t hash) {
  const uint64_t pair = ((hash ^ scope) * 0x9e3779b97f4a7c15U + scope) | 1U;
  if (log_has(pair, false)) return false;
  struct RecordSlot slot = {.hash = hash};
  log_uses(scope, &(struct Use){&slot, 0}, 1, 0);
  log_has(pair, true);
  return true;
}

static size_t use_count(void) {
  const size_t count = __atomic_load_n(&g_use_count, __ATOMIC_ACQUIRE);
  return count < kMostUses ? count : kMostUses;
}

struct RecordSlot* slot_of(uint64_t hash) {
  return table_row(&g_slots, hash, true);
}

bool use_slot(struct RecordSlot* slot) {
  if (!g_runner) return use_at_once(g_scope, slot->hash);
  const bool first = slot->last_used <= g_entered_at;
  slot->last_used = ++g_tick;
  slot->writers |= g_open_writers;
  if (!first) return false;
  const size_t index = __atomic_fetch_add(&g_use_count, 1, __ATOMIC_ACQ_REL);
  if (index < kMostUses) {
    g_uses[index] = (struct Use){slot, slot->last_used};
  } else {
    use_at_once(0, slot->hash);
  }
  return true;
}

bool use_record(uint64_t hash, bool for_all_tests) {
  if (g_log->per_test == 0) return false;
  if (!g_runner) return use_at_once(for_all_tests && g_native_runner ? g_ambient : g_scope, hash);
  struct RecordSlot* slot = for_all_tests ? NULL : slot_of(hash);
  return slot != NULL ? use_slot(slot) : use_at_once(0, hash);
}

// A process does these once, and all its later tests have the result.
static bool stays_in_process(char kind) {
  return kind == kRecordBinary || kind == kRecordImportedByRunner || kind == kRecordUnfollowed ||
         (kind == kRecordModuleSought && g_scope != kScopeOfFolders);
}

bool log_record(char kind, const char* first, const char* second) {
  const bool for_all_tests = (kind & kForAllTests) != 0 || stays_in_process(kind);
  kind = (char)(kind & ~kForAllTests);
  const uint64_t hash = log_hash(kind, first, second);
  const bool is_new = !log_has(hash, false);
  if (is_new) {
    log_write(kind, first, second);
    log_has(hash, true);  // only now, so that a kill before here hides the record from nobody
  }
  // These are about one scope, so they must not be shared with that scope's work.
  if (kind == kRecordAbout || kind == kRecordFirstImport) return use_at_once(g_scope, hash);
  return use_record(hash, for_all_tests) || is_new;
}

uint64_t log_unused(char kind, const char* first, const char* second) {
  const uint64_t hash = log_hash(kind, first, second);
  if (!log_has(hash, false)) log_write(kind, first, second);
  log_has(hash, true);
  return hash;
}

void log_record_in(uint64_t scope, char kind, const char* first, const char* second) {
  use_at_once(scope, log_unused(kind, first, second));
}

void log_uses_of(const uint64_t* hashes, size_t count) {
  char text[16 * (count + 1) + 1];
  write_hex(text, g_scope, 16);
  for (size_t i = 0; i < count; ++i) write_hex(text + 16 * (i + 1), hashes[i], 16);
  text[16 * (count + 1)] = '\0';
  if (count > 0) log_write(kRecordUses, NULL, text);
}

uint64_t current_scope(void) { return g_scope; }
void set_scope(uint64_t scope) { g_scope = scope; }
bool in_test_scope(void) { return g_scope > kScopeOfCheckers; }
void become_native_runner(uint64_t ambient) {
  g_native_runner = true;
  g_ambient = ambient;
}
bool runs_several_tests(void) { return g_runner || g_native_runner; }
bool is_runner(void) { return g_runner; }

bool become_runner(void) {
  g_runner = g_scope == 0 && lazily((void**)&g_uses, kMostUses * sizeof *g_uses) != NULL;
  return g_runner;
}

void enter_scope(uint64_t scope) {
  if (!g_runner) return;
  const uint64_t left = g_scope;
  const size_t count = use_count();
  g_scope = scope;
  g_entered_at = ++g_tick;
  log_uses(left, g_uses + g_logged, count - g_logged, 0);
  g_logged = count;
}

void mark_since_first(const struct RecordSlot* slot, uint64_t writer) {
  const size_t count = use_count();
  size_t first = 0;
  while (first < count && g_uses[first].slot != slot) ++first;
  const uint64_t since = first < count ? g_uses[first].tick : 0;
  for (size_t i = 0; i < count; ++i) {
    struct RecordSlot* other = g_uses[i].slot;
    if (other != NULL && other->last_used >= since) other->writers |= writer;
  }
}

uint64_t use_clock(void) { return g_tick; }

void share_work(uint64_t writers, uint64_t until) {
  size_t count = use_count();
  while (count > 0 && g_uses[count - 1].tick > until) --count;
  log_uses(g_scope, g_uses, count, writers);
}

void end_test_interval(void) {
  enter_scope(g_scope);
  g_open_writers = 0;
  for (size_t i = 0; i < g_logged; ++i) {
    if (g_uses[i].slot != NULL) g_uses[i].slot->writers = 0;
  }
  g_logged = 0;
  __atomic_store_n(&g_use_count, 0, __ATOMIC_RELEASE);
}

static bool is_alive(uint64_t pid) {
  char path[32] = "/proc/";
  char status[512] = "";
  append_number(path, sizeof path, pid);
  append(path, sizeof path, "/stat");
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return kill((pid_t)pid, 0) == 0;
  const char* state = read(fd, status, sizeof status - 1) > 0 ? strrchr(status, ')') : NULL;
  close(fd);
  return state != NULL && state[2] != 'Z';
}

// The runner must learn of a process that outlives its test.
static void register_child(void) {
  const uint64_t self = (uint64_t)getpid();
  for (int pass = 0; pass < 2; ++pass) {
    for (size_t i = 0; i < kLogChildren; ++i) {
      struct WhittleChild* child = &g_log->children[i];
      uint64_t pid = __atomic_load_n(&child->pid, __ATOMIC_ACQUIRE);
      if ((pid == 0 || pid == self || (pass == 1 && !is_alive(pid))) &&
          __atomic_compare_exchange_n(&child->pid, &pid, self, false, __ATOMIC_ACQ_REL,
                                      __ATOMIC_ACQUIRE)) {
        __atomic_store_n(&child->scope, g_scope, __ATOMIC_RELEASE);
        return;
      }
    }
  }
  log_record(kRecordNoTests, NULL, "its tests keep too many processes alive");
}

uint64_t next_child(size_t* at, uint64_t runner, bool* alive) {
  while (*at < kLogChildren) {
    struct WhittleChild* child = &g_log->children[(*at)++];
    const uint64_t scope = __atomic_load_n(&child->scope, __ATOMIC_ACQUIRE);
    if (scope >> kScopeBits != runner) continue;
    if (!(*alive = is_alive(child->pid))) {
      __atomic_store_n(&child->scope, 0, __ATOMIC_RELEASE);
      __atomic_store_n(&child->pid, 0, __ATOMIC_RELEASE);
    }
    return scope;
  }
  return 0;
}

void scopes_start(char** environment, bool only_checks) {
  const char* given = value_in(environment, WHITTLE_SCOPE_VARIABLE "=");
  if (g_log->per_test == 0) return;
  g_scope = given != NULL ? strtoull(given, NULL, 10) : only_checks ? kScopeOfCheckers : 0;
  if (in_test_scope()) register_child();
}

uint64_t scope_for_child(void) {
  if (g_scope == 0 || g_scope == kScopeOfFolders) return 0;
  char text[24] = "";
  append_number(text, sizeof text, g_scope | 1U);
  if (g_runner) log_record(kRecordFollows, NULL, text);
  return g_scope | 1U;
}

void forked_into(uint64_t scope) {
  g_runner = false;
  g_open_writers = 0;
  g_scope = scope;
  if (in_test_scope()) register_child();
}
