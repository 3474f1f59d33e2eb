#include "library/patch/references.h"

#include <string.h>

#include "format.h"
#include "library/base/table.h"

enum { kMostReferences = 1 << 22 };

// A function's unlikely paths, by its name. They are reached only through the function.
struct Cold {
  uintptr_t key;
  struct Function* parts;
};

static struct Table g_cold = {NULL, sizeof(struct Cold), 1 << 19};

static struct Cold* cold_parts(const struct Function* function, size_t length, bool create) {
  return table_row(&g_cold, whittle_checksum(function->name, length) + (uintptr_t)function->path,
                   create);
}

bool add_cold_part(struct Function* part, size_t length) {
  struct Cold* cold = cold_parts(part, length, true);
  if (cold == NULL) return false;
  part->alias = cold->parts;
  cold->parts = part;
  return true;
}

static struct Variable** g_references;
static size_t g_reference_count;

static void add_reference(struct Variable* variable) {
  if (g_reference_count + 1 < kMostReferences) {
    g_references[g_reference_count++] = variable;
  } else {
    variable->reached_by_all = true;
  }
}

static void add_references_of(const struct Function* function, uint64_t search) {
  unsigned char start[4 * kJump];
  const size_t size = function->size < sizeof start ? function->size : sizeof start;
  memcpy(memcpy(start, function->entry, size), function->original, kJump);
  find_references(start, size, (uintptr_t)function->entry, search, add_reference);
  if (function->size > size)
    find_references(function->entry + kJump, function->size - kJump,
                    (uintptr_t)function->entry + kJump, search, add_reference);
}

struct Variable** references_of(struct Function* function) {
  static struct Variable* none[1];
  if (function->references != NULL) return function->references;
  if (lazily((void**)&g_references, kMostReferences * sizeof(struct Variable*)) == NULL)
    g_reference_count = kMostReferences;
  const size_t first = g_reference_count;
  const uint64_t search = new_search();
  add_references_of(function, search);
  for (const struct Function* name = function; name != NULL && function->size > 0;
       name = name->alias) {
    const struct Cold* cold = cold_parts(name, strcspn(name->name, WHITTLE_ADDRESS_MARK), false);
    for (const struct Function* part = cold != NULL ? cold->parts : NULL; part != NULL;
         part = part->alias)
      add_references_of(part, search);
  }
  if (g_reference_count == first) return function->references = none;
  ++g_reference_count;
  return function->references = g_references + first;
}
