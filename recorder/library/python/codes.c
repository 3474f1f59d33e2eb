#include "library/python/codes.h"

#include "library/base/table.h"
#include "library/python/api.h"

static struct Table g_codes = {NULL, sizeof(struct WatchedCode), 1 << 19};

struct WatchedCode* watched_code(Object code) {
  return table_row(&g_codes, (uintptr_t)code, false);
}

struct WatchedCode* watch_code(Object code) {
  return table_row(&g_codes, (uintptr_t)code, true);
}
