// Lists, sets, cells and slots report no writes. So each has a token, made of the addresses of what
// it holds, and a change shows when the tokens are compared.
#pragma once

#include "library/python/api.h"

// These are called from Python. whittle_objects.py says what they take and give.
Object polled_token(Object self, Object arguments);
Object polled_hash_memory(Object self, Object arguments);
Object polled_compare(Object self, Object arguments);
