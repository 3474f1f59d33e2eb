// Finds the function whose call a write belongs to, and tells the work inside its calls apart.
//
// `prices()` finds its table empty, calls `load()`, and stores the result. A later test that calls
// `prices()` enters no `load`, and yet depends on it. It does not depend on what else the first
// test did. So `prices` becomes a writer: it gets a bit, and so does all that is used inside its
// calls.
#pragma once

#include <stdbool.h>

#include "library/python/api.h"
#include "library/python/codes.h"

// A write that is about to happen.
struct Entry {
  Object key;
  Object value;
  Object word;   // by which code names the table or the variable; None if it has no name
  bool is_slot;  // the key is that name, and so says nothing of the arguments
  bool fills;
};

struct Writer {
  struct WatchedCode* nearest;  // the project's innermost code on the stack; null if there is none
  // The function that can make the same write again for whoever needs it, as a cache's does; null
  // if the write may hold anything that was done before it.
  struct WatchedCode* owner;
  struct WatchedCode* guard;  // the owner's caller, if that names the variable too
};

struct Writer find_writer(const struct Entry* entry, Object text_type);
// Returns its bit. It is running already.
uint64_t open_writer(struct WatchedCode* code);
// A watched function starts. Its slot is about to be used.
void writers_entering(struct WatchedCode* code);
void writers_forget(void);
// For Python: the code and the bit of each writer of this test interval.
Object writers_list(Object self, Object arguments);
