// Keeps the writes to dictionaries that outlive a test, until Python takes them.
//
// A test sets `calc.LIMIT` to 5 and then back to 3. Both are one entry here, whose value ends as it
// began, so Python is told of nothing. Work nests: the test may import a module, whose statements
// write too. Python then sets a floor, below which the test's own entries wait for its end.
#pragma once

#include <stdbool.h>

#include "library/python/api.h"
#include "library/python/codes.h"

// A new (dict, key, value) of a write that this function owns, each only once; or null. One whose
// value can change comes first.
Object writes_fill_of(const struct WatchedCode* owner);
// The dictionary that has this identity; null unless it is watched and alive.
Object watched_dict(uint64_t node);

// CPython 3.10 and 3.11 report no writes. There, versions.h finds what has changed, and these say
// who is about to make a write. One that nobody announced has no owner and no time.
//
// True if the stores of this code must be announced. `caller` may be null.
bool writes_may_count(Object code, bool is_setter, Object caller);
bool writes_is_setter(Object code);
// `dict` may be null, or any object.
bool writes_are_watched(Object dict);
// A null key is any key, and a null value a removal.
void writes_announce(Object dict, Object key, Object value, bool only_if_absent);
// A function under lru_cache returns.
void writes_announce_result(struct WatchedCode* code);

// These are called from Python. whittle_changes.py says what they take and give.
Object writes_start(Object self, Object arguments);
Object writes_watch(Object self, Object arguments);
Object writes_set_floor(Object self, Object arguments);
Object writes_see_all(Object self, Object arguments);
Object writes_dict_at(Object self, Object arguments);
Object writes_patches(Object self, Object arguments);
Object writes_take(Object self, Object arguments);
