// What the patches know of one function.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { kJump = 5, kMostFunctions = 200000 };

// It lies apart from the stubs, since a write near code that has run is slow.
struct Function {
  unsigned char* entry;
  const struct Stub* stub;  // null if it has none: it has no room, or is another name of the same
  struct Function* entered_before;
  struct Function* alias;
  uint64_t hash;                 // of its record, once that is in the log
  struct Variable** references;  // ends in null; null until it is asked for
  const char* name;
  const char* path;
  uint32_t size;
  uint32_t last_case;
  uint8_t streak;  // of the cases that entered it, up to that one
  unsigned char original[kJump];
  bool entered;
  bool moved;       // its jump stays, and its first instructions run from its stub
  bool serves_all;  // it was entered outside the cases, so it counts for each
  bool stays_entered;
  bool is_body;  // of a case, so only the runner calls it
};
