// The code objects whose every call the library notes.
#pragma once

#include <stdint.h>

#include "library/log/scopes.h"
#include "library/python/api.h"

struct WatchedCode {
  uintptr_t object;
  struct RecordSlot* slot;
  uintptr_t flags;  // kCodeIsOwn and the others of protocol.def
};

// Null if it is not watched.
struct WatchedCode* watched_code(Object code);
// Null if there are too many.
struct WatchedCode* watch_code(Object code);
