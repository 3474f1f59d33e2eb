// Memory and a map that are safe under threads, signals and fork.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Its rows are structs that start with a uintptr_t, which is the key and is never 0.
struct Table {
  void* rows;
  size_t row_size;
  size_t capacity;  // a power of two
};

// A new row is zero but for its key. Null if the table is full, or if `key` is absent and `create`
// is false.
void* table_row(struct Table* table, uintptr_t key, bool create);
const char* keep_string(const char* text);
// Maps zeroed memory into `*place` unless another thread got there first. Null if there is none.
void* lazily(void** place, size_t size);
