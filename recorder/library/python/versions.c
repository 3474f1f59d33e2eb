#include "library/python/versions.h"

#include "format.h"
#include "library/base/table.h"
#include "library/log/scopes.h"
#include "library/python/frames.h"

enum { kMostCopies = 1 << 20, kLookAhead = 8 };

struct CopiedEntry {
  Object name;  // a reference is held
  uint64_t key;
  uint64_t value;
};
struct Copy {
  uintptr_t dict;
  size_t place;  // in g_seen, plus 1; 0 once it is freed
  struct CopiedEntry* entries;
  size_t count;
  Object code;  // a reference is held
};
// Apart from the copies, since all of these are read after each line of an import.
struct Seen {
  Object dict;  // null once it is freed
  uint64_t version;
};

static struct Table g_copies = {NULL, sizeof(struct Copy), kMostCopies};
static struct Seen* g_seen;
static size_t g_seen_count;
static struct Comparer g_comparer;
static void (*g_real_free)(Object);

static void drop_entries(struct CopiedEntry* entries, size_t count) {
  for (size_t i = 0; i < count; ++i) g_python.Py_DecRef(entries[i].name);
  g_python.PyMem_Free(entries);
}

// The real one guards the stack against deep nesting only while it is in the slot itself.
static void free_dict(Object dict) {
  struct Copy* copy = table_row(&g_copies, (uintptr_t)dict, false);
  if (copy != NULL && copy->place != 0) {
    g_seen[copy->place - 1].dict = NULL;
    drop_entries(copy->entries, copy->count);
    copy->place = copy->count = 0;
    copy->entries = NULL;
  }
  g_comparer.freed(dict);
  g_python.PyObject_GC_UnTrack(dict);
  void* thread = *freeing_slot(type_of(dict)) == free_dict ? g_python.PyThreadState_Get() : NULL;
  if (thread != NULL && g_python._PyTrash_begin(thread, dict) != 0) return;
  g_real_free(dict);
  if (thread != NULL) g_python._PyTrash_end(thread);
}

void versions_hear_of_end(Object dict) {
  for (Object type = type_of(dict); type != NULL; type = base_of(type)) {
    if (*freeing_slot(type) == g_real_free) *freeing_slot(type) = free_dict;
  }
}

void versions_start(const struct Comparer* comparer) {
  g_comparer = *comparer;
  Object dict = g_python.PyDict_New();
  if (g_real_free == NULL) g_real_free = *freeing_slot(type_of(dict));
  g_python.Py_DecRef(dict);
}

static bool fill(struct Copy* copy) {
  Object dict = (Object)copy->dict;
  copy->count = 0;
  copy->entries = g_python.PyMem_Calloc(g_python.PyDict_Size(dict), sizeof *copy->entries);
  g_seen[copy->place - 1].version = version_of(dict);
  Object key = NULL;
  Object value = NULL;
  for (intptr_t at = 0; copy->entries != NULL && g_python.PyDict_Next(dict, &at, &key, &value);) {
    Object name = g_comparer.is_plain(key) ? key : NULL;
    g_python.Py_IncRef(name);
    copy->entries[copy->count++] =
        (struct CopiedEntry){name, g_comparer.token_of(key), g_comparer.token_of(value)};
  }
  return copy->entries != NULL;
}

bool versions_follow(Object dict, Object code) {
  struct Copy* copy = table_row(&g_copies, (uintptr_t)dict, true);
  if (copy == NULL || lazily((void**)&g_seen, kMostCopies * sizeof *g_seen) == NULL) return false;
  const bool is_new = copy->place == 0;
  if (is_new && g_seen_count == kMostCopies) return false;
  if (is_new || code != NULL) {
    g_python.Py_IncRef(code);
    g_python.Py_DecRef(copy->code);
    copy->code = code;
  }
  if (!is_new) return true;
  g_seen[g_seen_count].dict = dict;
  copy->place = ++g_seen_count;
  return fill(copy);
}

static void report(const struct Copy* copy, const struct CopiedEntry* entry, uint64_t before,
                   uint64_t after) {
  g_comparer.differs(
      &(struct Difference){(Object)copy->dict, entry->name, entry->key, before, after, copy->code});
}

// Keys keep their order, and one that is put back comes last. It shows as removed and then added.
static void compare(struct Copy* copy) {
  const struct Copy old = *copy;
  if (!fill(copy)) log_record(kRecordNoTests, NULL, "there is no memory to watch its state");
  size_t kept = 0;
  for (const struct CopiedEntry* it = old.entries; it < old.entries + old.count; ++it) {
    const bool stays = kept < copy->count && copy->entries[kept].key == it->key;
    const uint64_t after = stays ? copy->entries[kept++].value : 0;
    if (after != it->value || (stays && kept == copy->count)) report(copy, it, it->value, after);
  }
  for (; kept < copy->count; ++kept)
    report(copy, &copy->entries[kept], 0, copy->entries[kept].value);
  drop_entries(old.entries, old.count);
  g_python.Py_DecRef(copy->code);
  copy->code = NULL;
}

void versions_compare(void) {
  for (size_t i = 0; i < g_seen_count; ++i) {
    if (i + kLookAhead < g_seen_count) __builtin_prefetch(g_seen[i + kLookAhead].dict);
    while (i < g_seen_count && g_seen[i].dict == NULL) {
      g_seen[i] = g_seen[--g_seen_count];
      struct Copy* moved = table_row(&g_copies, (uintptr_t)g_seen[i].dict, false);
      if (moved != NULL) moved->place = i + 1;
    }
    if (i < g_seen_count && version_of(g_seen[i].dict) != g_seen[i].version)
      compare(table_row(&g_copies, (uintptr_t)g_seen[i].dict, false));
  }
}
