#include "library/base/table.h"

#include <string.h>
#include <sys/mman.h>

enum { kProbes = 256, kSmallArena = 256 << 10, kArenaSize = 256 << 20 };

void* lazily(void** place, size_t size) {
  void* found = __atomic_load_n(place, __ATOMIC_ACQUIRE);
  if (found != NULL) return found;
  void* made =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (made == MAP_FAILED) return NULL;
  if (__atomic_compare_exchange_n(place, &found, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
    return made;
  munmap(made, size);
  return found;
}

void* table_row(struct Table* table, uintptr_t key, bool create) {
  if (key == 0 || (!create && __atomic_load_n(&table->rows, __ATOMIC_ACQUIRE) == NULL)) return NULL;
  char* rows = lazily(&table->rows, table->capacity * table->row_size);
  const size_t start = (size_t)((key * 0x9e3779b97f4a7c15U) >> 32U);
  for (size_t i = 0; rows != NULL && i < kProbes; ++i) {
    uintptr_t* row = (uintptr_t*)(rows + ((start + i) & (table->capacity - 1)) * table->row_size);
    uintptr_t found = __atomic_load_n(row, __ATOMIC_ACQUIRE);
    if (found == 0 && !create) return NULL;
    if (found == 0 &&
        __atomic_compare_exchange_n(row, &found, key, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
      return row;
    if (found == key) return row;
  }
  return NULL;
}

const char* keep_string(const char* text) {
  static char small[kSmallArena];
  static void* arena;
  static size_t used;
  const size_t size = strlen(text) + 1;
  const size_t start = __atomic_fetch_add(&used, size, __ATOMIC_RELAXED);
  // Only a process with thousands of kernels pays for the large one out of its address space.
  if (start + size <= kSmallArena) return memcpy(small + start, text, size);
  char* base = lazily(&arena, kArenaSize);
  return base == NULL || start + size > kArenaSize ? NULL : memcpy(base + start, text, size);
}
