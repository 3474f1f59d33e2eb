// Lists, sets, cells and slots report no writes. So each has a token, made of the addresses of what
// it holds, and a change shows when the tokens are compared.
//
// No reference is held, since the job may check that one is freed, and most have no weak ones.
// `shop.py` has `PAIR = (0, [])`. The list's row has the module's dictionary as its anchor, and the
// path to it: that entry, then item 1. Each comparison follows the path again, and so touches only
// objects that are alive. If the list is not there it is sought in its anchor, or else is lost.
#pragma once

#include "library/python/api.h"

// These are called from Python. whittle_polled.py says what they take and give.
Object polled_start(Object self, Object arguments);
Object polled_fill_row(Object self, Object arguments);
Object polled_anchor(Object self, Object arguments);
Object polled_at(Object self, Object arguments);
Object polled_compare(Object self, Object arguments);
Object polled_token(Object self, Object arguments);
Object polled_hash_memory(Object self, Object arguments);
