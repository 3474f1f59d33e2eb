#include "library/python/state.h"

#include <pthread.h>
#include <string.h>

#include "format.h"
#include "library/base/table.h"
#include "library/log/scopes.h"
#include "library/patch/function_patch.h"
#include "library/python/api.h"
#include "library/python/codes.h"

enum Event { kAdded, kModified, kDeleted, kCloned, kCleared, kFreed };
enum { kExactWrites = 256, kMostWrites = 1024, kPlainTypes = 4 };
enum { kTraverseSlot = 71 };
static const uint64_t kWholeScope = (uint64_t)1 << kMostWriters;
static const uint64_t kAbsent = 0;
static const uint64_t kUnknown = 1;

struct Write {
  Object dict;  // null once it is freed
  Object name;  // the key, if that is a string; a reference is held
  uint64_t key;
  uint64_t before;
  uint64_t after;
  uint64_t writers;
  uint64_t scope;
};

struct WatchedDict {
  uintptr_t object;
  Object cached;   // the code whose results it caches, or None for another library's module
  uint64_t owner;  // 0 once it is freed
};

static struct Table g_dicts = {NULL, sizeof(struct WatchedDict), 1 << 19};
static int g_watcher = -1;
static Object g_plain[kPlainTypes];  // str first. Their hashes run no code of the job's
static struct {
  struct WatchedCode* code;
  pthread_t thread;
} g_writers[kMostWriters];
static size_t g_writer_count;
static struct Write g_writes[kMostWrites];
static size_t g_write_count;
static size_t g_next_write;

// Equal numbers and strings give the same token, and other objects go by their addresses.
static uint64_t token_of(Object object) {
  if (object == NULL) return kAbsent;
  Object type = type_of(object);
  for (size_t i = 0; i < kPlainTypes; ++i) {
    if (type == g_plain[i]) return (uint64_t)g_python.PyObject_Hash(object) ^ (uintptr_t)type;
  }
  return (uintptr_t)object;
}

// Visits the watched functions on this thread's stack, innermost first, until `stop` is true.
static struct WatchedCode* search_stack(bool (*stop)(struct WatchedCode*, Object, void*),
                                        void* notes) {
  Object frame = g_python.PyEval_GetFrame();
  g_python.Py_IncRef(frame);
  while (frame != NULL) {
    Object code = g_python.PyFrame_GetCode(frame);
    struct WatchedCode* cell = watched_code(code);
    g_python.Py_DecRef(code);
    const bool found = cell != NULL && stop(cell, frame, notes);
    Object outer = found ? NULL : g_python.PyFrame_GetBack(frame);
    g_python.Py_DecRef(frame);
    if (found) return cell;
    frame = outer;
  }
  return NULL;
}

struct Entry {
  Object key;
  Object value;
};

static int is_same(Object part, void* sought) { return part == sought; }

static bool holds(Object whole, Object part) {
  typedef int (*Traverse)(Object, int (*)(Object, void*), void*);
  if (g_python.PyObject_IS_GC(whole) == 0) return false;
  const Traverse traverse =
      (Traverse)(uintptr_t)g_python.PyType_GetSlot(type_of(whole), kTraverseSlot);
  return traverse != NULL && traverse(whole, is_same, part) != 0;
}

// A cached object often holds its key, a name or its maker, which say nothing of who made it.
static bool comes_from(const struct Entry* entry, Object name, Object argument) {
  if (argument == entry->value) return true;
  return argument != entry->key && argument != g_python.none && type_of(argument) != g_plain[0] &&
         strcmp(text_of(name), "self") != 0 && strcmp(text_of(name), "cls") != 0 &&
         !holds(entry->key, argument) && holds(entry->value, argument);
}

static bool makes_value(struct WatchedCode* code, Object frame, void* entry) {
  if ((code->flags & kCodeReturnsValue) == 0) return false;
  Object pending = g_python.PyErr_GetRaisedException();
  Object names = g_python.PyCode_GetVarnames((Object)code->object);
  bool given = names == NULL;
  for (intptr_t i = 0; !given && i < (intptr_t)(code->flags / kCodeParameter); ++i) {
    Object name = g_python.PyTuple_GetItem(names, i);
    Object argument = g_python.PyFrame_GetVar(frame, name);
    given = argument == NULL || comes_from(entry, name, argument);
    g_python.Py_DecRef(argument);
  }
  g_python.Py_DecRef(names);
  g_python.PyErr_SetRaisedException(pending);
  return !given;
}

static bool runs_watched_code(void) {
  Object frame = g_python.PyEval_GetFrame();
  Object code = frame != NULL ? g_python.PyFrame_GetCode(frame) : NULL;
  g_python.Py_DecRef(code);
  const struct WatchedCode* cell = watched_code(code);
  return cell != NULL && (cell->flags & kCodeIsOwn) != 0;
}

static bool strike_off(struct WatchedCode* code, Object frame, void* notes) {
  (void)frame;
  uint64_t* ended = notes;
  for (size_t i = 0; i < g_writer_count; ++i) {
    if (g_writers[i].code == code) *ended &= ~((uint64_t)1 << i);
  }
  return *ended == 0;
}

// `late`: the function is running already, and what it used so far has no bit yet.
static uint64_t open_writer(struct WatchedCode* code, bool late) {
  size_t index = 0;
  while (index < g_writer_count && g_writers[index].code != code) ++index;
  if (index == kMostWriters) return kWholeScope;
  const uint64_t bit = (uint64_t)1 << index;
  if (index == g_writer_count) {
    g_writers[g_writer_count++].code = code;
    if (late) mark_since_first(code->slot, bit);
  }
  g_writers[index].thread = pthread_self();
  code->flags |= kCodeLeftState;
  g_open_writers |= bit;
  return bit;
}

// Returns are not watched. So before a function gets a bit, the stack must show that writer.
void state_entering(struct WatchedCode* code) {
  if (!is_runner()) return;
  uint64_t ended = g_open_writers & ~code->slot->writers;
  for (size_t i = 0; ended != 0 && i < g_writer_count; ++i) {
    if (g_writers[i].thread != pthread_self()) ended &= ~((uint64_t)1 << i);
  }
  if (ended != 0) search_stack(strike_off, &ended);
  g_open_writers &= ~ended;
  if ((code->flags & kCodeLeftState) != 0) open_writer(code, false);
}

// `old` is what the key holds, if that is known without a look-up.
static struct Write* write_to(Object dict, int event, Object key, Object old) {
  const uint64_t token = token_of(key);
  bool others = false;
  for (size_t i = g_write_count; i-- > 0;) {
    if (g_writes[i].dict != dict) continue;
    if (g_writes[i].key == token || g_writes[i].key == kUnknown) return &g_writes[i];
    others = true;
  }
  if (g_write_count == kMostWrites) return NULL;
  const bool exact = !others || g_write_count < kExactWrites;
  struct Write* write = &g_writes[g_write_count++];
  *write = (struct Write){.dict = dict, .key = exact ? token : kUnknown, .before = kUnknown};
  if (!exact) return write;
  if (type_of(key) == g_plain[0]) {
    g_python.Py_IncRef(write->name = key);
    old = g_python.PyDict_GetItem(dict, key);
  }
  if (old != NULL || event == kAdded) write->before = token_of(old);
  return write;
}

static void note_write(const struct WatchedDict* watched, int event, Object key, Object value,
                       Object old) {
  // Python and libraries keep notes of their own under such names.
  const bool special = type_of(key) == g_plain[0] && strncmp(text_of(key), "__", 2) == 0;
  if ((special || watched->cached == g_python.none) && !runs_watched_code()) return;
  struct Write* write = write_to((Object)watched->object, event, key, old);
  if (write == NULL) {
    log_record(kRecordNoTests, NULL, "a test changes too many objects that outlive it");
    return;
  }
  if (value == NULL) {
    if (write->key != kUnknown || write->writers == 0) write->after = kAbsent;
    if (write->scope == 0) write->scope = current_scope();
    return;
  }
  struct WatchedCode* writer = watched->cached != NULL ? watched_code(watched->cached) : NULL;
  if (writer == NULL) writer = search_stack(makes_value, &(struct Entry){key, value});
  write->writers |= writer != NULL ? open_writer(writer, true) : kWholeScope;
  write->after = write->key == kUnknown ? watched->object : token_of(value);
  if (write->scope == 0 || writer == NULL) write->scope = current_scope();
}

// Python calls this just before it changes a watched dictionary, so it must run no Python code.
static int changing(int event, Object dict, Object key, Object value) {
  struct WatchedDict* watched = table_row(&g_dicts, (uintptr_t)dict, false);
  if (watched == NULL) return 0;
  if (event == kFreed) {
    watched->owner = 0;
    for (size_t i = 0; i < g_write_count; ++i) {
      if (g_writes[i].dict == dict) g_writes[i].dict = NULL;
    }
  }
  if (event == kFreed || !is_runner() || !in_test_scope()) return 0;
  if (event != kCleared && event != kCloned) {
    note_write(watched, event, key, value, NULL);
    return 0;
  }
  // Entry by entry, so that a table that is cleared and filled again counts as unchanged.
  Object entries = event == kCleared ? dict : key;
  for (intptr_t at = 0; g_python.PyDict_Next(entries, &at, &key, &value) != 0;) {
    if (event == kCleared) {
      note_write(watched, kDeleted, key, NULL, value);
    } else {
      note_write(watched, kAdded, key, value, NULL);
    }
  }
  return 0;
}

Object state_start(Object self, Object arguments) {
  (void)self;
  if (!g_python.PyArg_ParseTuple(arguments, "OOOO", g_plain, g_plain + 1, g_plain + 2, g_plain + 3))
    return NULL;
  if (g_watcher < 0) g_watcher = g_python.PyDict_AddWatcher(changing);
  return g_watcher < 0 ? NULL : g_python.none;
}

Object state_watch(Object self, Object arguments) {
  (void)self;
  Object dict = NULL;
  Object cached = NULL;
  unsigned long long owner = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "OK|O", &dict, &owner, &cached)) return NULL;
  struct WatchedDict* cell = table_row(&g_dicts, (uintptr_t)dict, true);
  if (cell == NULL) log_record(kRecordNoTests, NULL, "too many objects outlive its tests");
  if (cell == NULL || cell->owner != 0) return g_python.none;
  if (g_python.PyDict_Watch(g_watcher, dict) != 0) return NULL;
  cell->owner = owner;
  cell->cached = cached;
  return g_python.Py_BuildValue("i", 1);
}

// None if the write stands for several. Looking the key up could run the job's code.
static Object value_written(const struct Write* write) {
  Object value = write->name != NULL ? g_python.PyDict_GetItem(write->dict, write->name) : NULL;
  if (value != NULL) return value;
  if (write->key == kUnknown || write->after == kAbsent) return g_python.none;
  for (intptr_t at = 0; g_python.PyDict_Next(write->dict, &at, NULL, &value) != 0;) {
    if ((uintptr_t)value == write->after) return value;
  }
  return g_python.none;
}

Object state_next_write(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  while (g_next_write < g_write_count) {
    const struct Write* write = &g_writes[g_next_write++];
    if (write->dict == NULL || write->after == write->before) continue;
    return g_python.Py_BuildValue(
        "(OOOKKKi)", write->dict, write->name != NULL ? write->name : g_python.none,
        value_written(write),
        ((struct WatchedDict*)table_row(&g_dicts, (uintptr_t)write->dict, false))->owner,
        write->after == kAbsent ? 0 : write->writers, write->scope, write->before == kAbsent);
  }
  return g_python.none;
}

Object state_end_round(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  for (size_t i = 0; i < g_write_count; ++i) g_python.Py_DecRef(g_writes[i].name);
  g_write_count = g_next_write = g_writer_count = 0;
  patches_end_test_interval();
  end_test_interval();
  return g_python.none;
}
