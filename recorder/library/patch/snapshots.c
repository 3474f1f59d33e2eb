#include "library/patch/snapshots.h"

#include <string.h>
#include <sys/mman.h>

#include "library/base/table.h"
#include "library/patch/heap.h"

enum { kMostSpans = 1 << 16, kMostSpansInAll = 1 << 21, kMostLoaded = 4096 };
enum { kMostBytes = 16 << 20, kMostBytesInAll = 64 << 20 };
enum { kStackBytes = 128 << 20, kFirstPage = 1 << 16, kPageBytes = 4096 };

struct Span {
  uintptr_t start;
  size_t size;
  uint64_t hash;
  struct Variable* variable;
  bool is_block;
};

struct Visit {
  uintptr_t start;
  uint64_t search;
};

static struct Block g_loaded[kMostLoaded];
static size_t g_loaded_count;
static uintptr_t g_stack_top;
static uintptr_t g_runners_frame;
static bool g_unreadable;  // some variable is
static struct Span* g_found;
static size_t g_found_count;
static struct Span* g_spans;
static size_t g_spans_used;
static size_t g_bytes_in_all;
static struct Visit* g_visits;
static uint64_t g_last_search;

// The linker defines these.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern const char __ehdr_start[], _end[];

void snapshots_start(uintptr_t stack_top) {
  g_stack_top = stack_top;
  // A pointer to a hooked function leads into this library.
  g_loaded[g_loaded_count++] =
      (struct Block){(uintptr_t)__ehdr_start, (size_t)(_end - __ehdr_start)};
}

void note_loaded(const struct link_map* object, const struct MappedElf* elf) {
  uintptr_t start = UINTPTR_MAX;
  uintptr_t end = 0;
  for (size_t i = 0; i < elf->count; ++i) {
    if (elf->segments[i].p_type != PT_LOAD) continue;
    if (end == 0) start = elf->segments[i].p_vaddr;
    end = elf->segments[i].p_vaddr + elf->segments[i].p_memsz;
  }
  if (end != 0 && g_loaded_count < kMostLoaded)
    g_loaded[g_loaded_count++] = (struct Block){object->l_addr + start, end - start + 1};
}

void note_unreadable(uintptr_t start, size_t size) {
  forget_blocks(start, size);
  for (size_t i = 0; i < g_binary_count; ++i)
    g_unreadable |= start < g_variables[i].end && start + size > g_variables[i].start;
}

void set_runners_frame(uintptr_t frame) { g_runners_frame = frame; }

static uint64_t hash_of_bytes(uintptr_t start, size_t size) {
  uint64_t hash = size;
  uint64_t word = 0;
  for (; size >= sizeof word; size -= sizeof word, start += sizeof word) {
    memcpy(&word, (const void*)start, sizeof word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 32U;
  }
  for (; size > 0; --size) hash = (hash ^ *(const unsigned char*)start++) * 0x100000001b3U;
  return hash;
}

// Its row in this search, or a free one.
static struct Visit* visit_of(uintptr_t start, uint64_t search) {
  const size_t room = 2 * (size_t)kMostSpans;
  for (size_t at = (start * 0x9e3779b97f4a7c15U) >> 40U;; ++at) {
    struct Visit* visit = &g_visits[at % room];
    if (visit->search != search || visit->start == start) return visit;
  }
}

static bool is_first_visit(uintptr_t start, uint64_t search) {
  struct Visit* visit = visit_of(start, search);
  const bool first = visit->search != search;
  *visit = (struct Visit){start, search};
  return first;
}

// False if the word points to memory that cannot be seen into.
static bool follow(uintptr_t word, uint64_t search) {
  if (word < kFirstPage || word >= g_stack_top) return true;
  struct Span span = {.variable = variable_at(word)};
  if (span.variable != NULL) {
    span.start = span.variable->start;
    span.size = span.variable->size;
  } else if (g_stack_top - word < kStackBytes && g_stack_top - g_runners_frame < kStackBytes) {
    if (word < g_runners_frame) return true;
    span.start = word - word % 8;
    span.size = g_stack_top - span.start;
  } else {
    for (size_t i = 0; i < g_loaded_count; ++i) {
      if (word - g_loaded[i].start < g_loaded[i].size) return true;
    }
    const struct Block block = block_at(word);
    unsigned char resident = 0;
    if (block.start == 0 && is_in_heap(word) && !heap_is_incomplete()) return true;
    if (block.start == 0) return mincore((void*)(word - word % kPageBytes), 1, &resident) != 0;
    span = (struct Span){.start = block.start, .size = block.size, .is_block = true};
  }
  if (g_found_count == kMostSpans) return false;
  if (is_first_visit(span.start, search)) g_found[g_found_count++] = span;
  return true;
}

// Fills g_found. False if the object is opaque.
static bool walk(struct Variable* root) {
  if (g_unreadable || lazily((void**)&g_found, kMostSpans * sizeof *g_found) == NULL ||
      lazily((void**)&g_visits, 2 * (size_t)kMostSpans * sizeof *g_visits) == NULL ||
      lazily((void**)&g_spans, kMostSpansInAll * sizeof *g_spans) == NULL)
    return false;
  const uint64_t search = g_last_search = new_search();
  is_first_visit(root->start, search);
  g_found[g_found_count++] =
      (struct Span){.start = root->start, .size = root->size, .variable = root};
  size_t bytes = 0;
  for (size_t next = 0; next < g_found_count; ++next) {
    const struct Span span = g_found[next];
    if ((bytes += span.size) > kMostBytes || g_bytes_in_all + bytes > kMostBytesInAll) return false;
    for (uintptr_t at = (span.start + 7) & ~(uintptr_t)7; at + 8 <= span.start + span.size;
         at += 8) {
      if (!follow(*(const uintptr_t*)at, search)) return false;
    }
  }
  return true;
}

void take_snapshot(struct Variable* variable, bool provisional) {
  for (; variable->span_count > 0; --variable->span_count)
    g_bytes_in_all -= variable->spans[variable->span_count - 1].size;
  g_found_count = 0;
  variable->provisional = provisional;
  variable->opaque = variable->start != 0 && !walk(variable);
  // Its own bytes still show a write that is made by way of another.
  if (variable->opaque) g_found_count = g_found_count > 0 && variable->size <= kPageBytes ? 1 : 0;
  if (g_found_count > variable->span_room) {
    const size_t room = 2 * g_found_count - 1;
    if (g_spans_used + room > kMostSpansInAll) {
      variable->opaque = true;
      return;
    }
    variable->spans = g_spans + g_spans_used;
    variable->span_room = (uint32_t)room;
    g_spans_used += room;
  }
  for (struct Span* span = g_found; span < g_found + g_found_count; ++span) {
    if (span->variable != NULL && span->variable->constant) continue;
    span->hash = hash_of_bytes(span->start, span->size);
    g_bytes_in_all += span->size;
    variable->spans[variable->span_count++] = *span;
  }
}

bool differs_from_snapshot(struct Variable* variable) {
  if (variable->span_count == 0) return variable->start != 0 && !variable->opaque;
  if (g_unreadable) return true;
  for (struct Span* span = variable->spans; span < variable->spans + variable->span_count; ++span) {
    if (span->size == 0) continue;
    if (span->variable != NULL && !span->variable->of_thread && variable_at(span->start) == NULL)
      return true;  // its library is closed
    const struct Block block = span->is_block ? block_at(span->start) : (struct Block){0, 0};
    if (span->is_block && block.start != span->start) {
      // Nothing may read a freed block. But `delete db; db = new Db` can bring it back, unless it
      // was a test's temporary that old bytes happened to point to.
      if (variable->provisional) {
        g_bytes_in_all -= span->size;
        span->size = 0;
      }
    } else if ((span->is_block && block.size != span->size) ||
               hash_of_bytes(span->start, span->size) != span->hash) {
      return true;
    }
  }
  return false;
}

bool own_bytes_differ(const struct Variable* variable) {
  return g_unreadable || variable->span_count == 0 ||
         hash_of_bytes(variable->start, variable->size) != variable->spans[0].hash;
}

void for_each_held(const struct Variable* variable, void (*each)(struct Variable*)) {
  for (size_t i = 0; i < variable->span_count; ++i) {
    if (variable->spans[i].variable != NULL) each(variable->spans[i].variable);
  }
}

bool overlaps_last_snapshot(const struct Variable* variable) {
  for (size_t i = 0; g_last_search != 0 && i < variable->span_count; ++i) {
    if (visit_of(variable->spans[i].start, g_last_search)->search == g_last_search) return true;
  }
  return false;
}
