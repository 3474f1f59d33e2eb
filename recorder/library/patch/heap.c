#include "library/patch/heap.h"

#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "library/base/table.h"
#include "library/patch/symbols.h"
#include "library/patch/threads.h"

enum { kGrain = 16, kRegionBits = 26, kAddressBits = 47, kLarge = 32 << 10, kMostLarge = 1 << 16 };
enum { kHasOwnMapping = 2, kFlagBits = 7 };  // in malloc's header

static struct {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void* (*memalign)(size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  int (*posix_memalign)(void**, size_t, size_t);
  void (*free)(void*);
} g_real;

// A mark is 1, plus the bytes that its block has beyond those asked for. They hold old pointers.
static unsigned char** g_shadows;  // of each region
static struct Block* g_large;
static size_t g_large_count;
static int g_holder;  // the process, since a fork must not wait for its parent
static bool g_incomplete;

static size_t header_of(uintptr_t block) { return ((const size_t*)block)[-1]; }
static size_t room_in(uintptr_t block) { return (header_of(block) & ~(size_t)kFlagBits) - 8; }
static bool is_large(uintptr_t block) {
  return (header_of(block) & kHasOwnMapping) != 0 || room_in(block) > kLarge;
}

static unsigned char* mark_of(uintptr_t address) {
  unsigned char* shadow = address >> kAddressBits == 0 ? g_shadows[address >> kRegionBits] : NULL;
  return shadow != NULL ? shadow + address % (1U << kRegionBits) / kGrain : NULL;
}

static bool add_large(uintptr_t start, size_t size) {
  for (size_t i = 0; i < kMostLarge; ++i) {
    uintptr_t none = 0;
    if (g_large[i].start != 0 ||
        !__atomic_compare_exchange_n(&g_large[i].start, &none, start, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_RELAXED))
      continue;
    __atomic_store_n(&g_large[i].size, size, __ATOMIC_RELEASE);
    for (size_t count = g_large_count; count <= i;)
      __atomic_compare_exchange_n(&g_large_count, &count, i + 1, false, __ATOMIC_ACQ_REL,
                                  __ATOMIC_ACQUIRE);
    return true;
  }
  return false;
}

static void* added(void* block, size_t size) {
  const uintptr_t start = (uintptr_t)block;
  if (block == NULL) return NULL;
  if (is_large(start)) {
    if (!add_large(start, size)) g_incomplete = true;
    return block;
  }
  if (mark_of(start) == NULL && start >> kAddressBits == 0)
    lazily((void**)&g_shadows[start >> kRegionBits], (1U << kRegionBits) / kGrain);
  unsigned char* mark = mark_of(start);
  const size_t spare = room_in(start) - size;
  if (mark == NULL) {
    g_incomplete = true;
  } else {
    *mark = (unsigned char)(spare < UINT8_MAX ? spare + 1 : 1);
  }
  return block;
}

// Returns the size that it had.
static size_t removed(uintptr_t start) {
  size_t size = 0;
  if (start == 0) return 0;
  if (is_large(start)) {
    for (size_t i = 0; i < g_large_count; ++i) {
      if (g_large[i].start != start) continue;
      size = __atomic_exchange_n(&g_large[i].size, 0, __ATOMIC_SEQ_CST);
      __atomic_store_n(&g_large[i].start, 0, __ATOMIC_RELEASE);
      break;
    }
  } else if (mark_of(start) != NULL) {
    size = room_in(start);
    *mark_of(start) = 0;
  }
  if (is_main_thread()) return size;
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  while (__atomic_load_n(&g_holder, __ATOMIC_ACQUIRE) != 0 && g_holder == getpid()) sched_yield();
  return size;
}

static void* on_malloc(size_t size) { return added(g_real.malloc(size), size); }

static void* on_calloc(size_t count, size_t size) {
  return added(g_real.calloc(count, size), count * size);
}

static void* on_realloc(void* block, size_t size) {
  const size_t before = removed((uintptr_t)block);
  void* moved = g_real.realloc(block, size);
  if (moved == NULL && size != 0) added(block, before);
  return added(moved, size);
}

static void* on_memalign(size_t alignment, size_t size) {
  return added(g_real.memalign(alignment, size), size);
}

static void* on_aligned_alloc(size_t alignment, size_t size) {
  return added(g_real.aligned_alloc(alignment, size), size);
}

static int on_posix_memalign(void** out, size_t alignment, size_t size) {
  const int error = g_real.posix_memalign(out, alignment, size);
  if (error == 0) added(*out, size);
  return error;
}

static void on_free(void* block) {
  removed((uintptr_t)block);
  g_real.free(block);
}

// By address, since each has several names, and a block that is freed unseen would stay marked.
static void* allocator_hook(const char* name, void* real, struct link_map* object) {
  (void)name, (void)object;
  return real == (void*)g_real.malloc           ? (void*)on_malloc
         : real == (void*)g_real.calloc         ? (void*)on_calloc
         : real == (void*)g_real.realloc        ? (void*)on_realloc
         : real == (void*)g_real.memalign       ? (void*)on_memalign
         : real == (void*)g_real.aligned_alloc  ? (void*)on_aligned_alloc
         : real == (void*)g_real.posix_memalign ? (void*)on_posix_memalign
         : real == (void*)g_real.free           ? (void*)on_free
                                                : NULL;
}

void watch_heap(struct link_map* libc) {
  if (g_real.malloc != NULL) return;
  if (lazily((void**)&g_large, kMostLarge * sizeof *g_large) == NULL ||
      lazily((void**)&g_shadows, sizeof *g_shadows << (kAddressBits - kRegionBits)) == NULL)
    return;
#define FIND(name) (*(void**)& g_real.name = find_symbol(libc, #name))
  FIND(malloc), FIND(calloc), FIND(realloc), FIND(free);
  FIND(memalign), FIND(aligned_alloc), FIND(posix_memalign);
#undef FIND
  redirect_symbols(libc, allocator_hook);
}

void hold_heap(bool held) { __atomic_store_n(&g_holder, held ? getpid() : 0, __ATOMIC_SEQ_CST); }

bool is_in_heap(uintptr_t address) { return g_shadows != NULL && mark_of(address) != NULL; }

struct Block block_at(uintptr_t address) {
  const uintptr_t lowest = address > kLarge ? address - kLarge : 0;
  for (uintptr_t start = address - address % kGrain; g_shadows != NULL && start > lowest;
       start -= kGrain) {
    const unsigned char* mark = mark_of(start);
    if (mark == NULL && start % (1U << kRegionBits) > kLarge) break;
    const size_t spare = mark != NULL ? *mark : 0;
    if (spare == 0) continue;
    const size_t size = room_in(start) + 1 - spare;
    if (address - start < size) return (struct Block){start, size};
    break;
  }
  for (size_t i = 0; i < g_large_count; ++i) {
    const struct Block block = g_large[i];
    // What follows it may be in no block, and an array's end must not pass for unknown memory.
    if (block.size != 0 && address - block.start <= block.size) return block;
  }
  return (struct Block){0, 0};
}

void forget_blocks(uintptr_t start, size_t size) {
  const struct Block block = block_at(start);
  if (block.start == 0 || size == 0) return;
  // What is left of it must not pass for free space.
  if (is_in_heap(block.start)) g_incomplete = true;
  for (size_t i = 0; i < g_large_count; ++i) {
    if (g_large[i].start == block.start) g_large[i].size = 0;
  }
}

bool heap_is_incomplete(void) { return g_incomplete; }
