// Finds what changed in dictionaries on CPython 3.10 and 3.11, which report no writes.
//
// Each dictionary has a version that every write raises. PRICES was {"tea": 2} when it was copied,
// and now has another version. So it is held against the copy, which shows that "tea" became 3. The
// copy has only tokens, and keeps no value alive.
#pragma once

#include <stdbool.h>

#include "library/python/api.h"

struct Difference {
  Object dict;
  Object name;  // the key, if that is of a plain type
  uint64_t key;
  uint64_t before;  // 0 if it was absent
  uint64_t after;
  Object code;  // that was last said to make writes under unknown keys, or null
};

struct Comparer {
  uint64_t (*token_of)(Object object);
  bool (*is_plain)(Object object);
  void (*differs)(const struct Difference* difference);
  void (*freed)(Object dict);
};

void versions_start(const struct Comparer* comparer);
// Makes sure that `freed` is called for it.
void versions_hear_of_end(Object dict);
// Copies it, unless it has a copy. `code`, if not null, is about to write to it. False if there is
// no memory.
bool versions_follow(Object dict, Object code);
// Calls `differs` for each entry that has changed since the last time, and for the last entry of
// each dictionary that was written to: a new one may have the addresses of the one that it
// replaced.
void versions_compare(void);
