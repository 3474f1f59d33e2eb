#include "library/python/writes.h"

#include <string.h>

#include "format.h"
#include "library/base/table.h"
#include "library/base/text.h"
#include "library/log/scopes.h"
#include "library/python/codes.h"
#include "library/python/versions.h"
#include "library/python/writers.h"

enum Event { kAdded, kModified, kDeleted, kCloned, kCleared, kFreed };
enum { kExactWrites = 4096, kMostWrites = 16384 };
// The types up to kFloat have hashes that run no code of the job's.
enum Type { kText, kBytes, kInteger, kFloat, kFlag, kDict, kList, kTypes };
static const uint64_t kAbsent = 0;
static const uint64_t kUnknown = 1;

// It holds no value, since the job may check that one is freed.
struct Write {
  Object dict;  // null once it is freed
  Object name;  // the key, if that is of a plain type; a reference is held
  Object code;  // that made the write, whoever's it is; a reference is held
  uint64_t key;
  uint64_t before;
  uint64_t after;
  uint64_t time;
  uint64_t bits;  // of the writers that own it; 0 if one of its writes had none
  struct Writer writer;
  bool shown;  // to Python, when its owner returned
  bool fills;  // the entry was absent or held nothing
  bool configures;
  // Before 3.12, the above is what was announced, and this is what the dictionary then showed.
  bool found;
  uint64_t found_before;
  uint64_t found_after;
};

struct WatchedDict {
  uintptr_t object;
  Object about;   // its word; for a cache, the code whose results it holds. A reference is held
  uint64_t kind;  // 0 once it is freed
};

static struct Table g_dicts = {NULL, sizeof(struct WatchedDict), 1 << 20};
static int g_watcher = -1;
static Object g_types[kTypes];
static struct Write* g_writes;
static size_t g_write_count;
static size_t g_floor;
static int g_sees_all;

static bool is_plain(Object object) {
  Object type = type_of(object);
  return type == g_types[kText] || type == g_types[kBytes] || type == g_types[kInteger] ||
         type == g_types[kFloat];
}

// Equal numbers and strings give the same token, and other objects go by their addresses.
static uint64_t token_of(Object object) {
  if (object == NULL) return kAbsent;
  return is_plain(object) ? (uint64_t)g_python.PyObject_Hash(object) ^ (uintptr_t)type_of(object)
                          : (uintptr_t)object;
}

static bool is_nothing(Object value) {
  Object type = type_of(value);
  if (type == g_types[kDict] || type == g_types[kList]) return g_python.PyObject_Size(value) == 0;
  return value == g_python.none || (type == g_types[kFlag] && g_python.PyObject_Hash(value) == 0);
}

// Python and libraries keep notes of their own under such names. `key` may be null.
static bool is_special(Object key) {
  return key != NULL && type_of(key) == g_types[kText] && strncmp(text_of(key), "__", 2) == 0;
}

// A borrowed reference, or null.
static Object code_of(Object frame) {
  Object code = frame != NULL ? g_python.PyFrame_GetCode(frame) : NULL;
  g_python.Py_DecRef(code);
  return code;
}

static bool is_own_code(Object code) {
  const struct WatchedCode* cell = watched_code(code);
  return cell != NULL && (cell->flags & kCodeIsOwn) != 0;
}

static bool is_own(Object frame) { return is_own_code(code_of(frame)); }

// A library writes its own variables all the time. That is the project's doing if the project makes
// the write, or calls the function that replaces a setting.
static bool is_projects_doing(Object frame, int event, Object dict, Object key) {
  if (g_sees_all != 0 || is_own(frame)) return true;
  if (frame == NULL || event != kModified || !is_plain(key)) return false;
  Object caller = g_python.PyFrame_GetBack(frame);
  const bool called = is_own(caller);
  g_python.Py_DecRef(caller);
  Object old = called ? g_python.PyDict_GetItem(dict, key) : NULL;
  return old != NULL && old != g_python.none;
}

// Such as `yaml.add_representer` or `torch.set_printoptions`.
bool writes_is_setter(Object code) {
  Object name = g_python.PyObject_GetAttrString(code, "co_name");
  const char* text = text_of(name);
  const bool sets =
      starts_with(text, "set_") || starts_with(text, "add_") || starts_with(text, "register");
  g_python.Py_DecRef(name);
  return sets;
}

// One that the project has called.
static bool is_in_setter(Object frame) {
  enum { kMostFrames = 3 };
  const bool sets = frame != NULL && writes_is_setter(code_of(frame));
  for (int i = 0; sets && i < kMostFrames && frame != NULL; ++i) {
    frame = g_python.PyFrame_GetBack(frame);
    g_python.Py_DecRef(frame);  // it is running
    if (is_own(frame)) return true;
  }
  return false;
}

// `others` is set if the dictionary has entries for other keys.
static struct Write* earlier_write(Object dict, uint64_t key, bool* others) {
  for (size_t i = g_write_count; i-- > g_floor;) {
    if (g_writes[i].dict != dict) continue;
    if (g_writes[i].key == key || g_writes[i].key == kUnknown) return &g_writes[i];
    *others = true;
  }
  return NULL;
}

// `old` is what the key holds, if that is known without a look-up.
static struct Write* new_write(Object dict, int event, Object key, Object old, bool others) {
  const uint64_t token = token_of(key);
  if (g_write_count == kMostWrites) return NULL;
  const bool exact = !others || g_write_count < kExactWrites;
  struct Write* write = &g_writes[g_write_count++];
  *write = (struct Write){
      .dict = dict, .key = exact ? token : kUnknown, .before = kUnknown, .fills = event == kAdded};
  if (!exact) return write;
  if (is_plain(key)) {
    g_python.Py_IncRef(write->name = key);
    old = g_python.PyDict_GetItem(dict, key);
  }
  if (old != NULL || event == kAdded) write->before = token_of(old);
  if (old != NULL) write->fills = is_nothing(old);
  return write;
}

// The last write of an entry decides what it holds. But what follows a write that no function owns
// may build on that one, and so fills nothing.
static void note_writer(const struct WatchedDict* watched, struct Write* write, Object key,
                        Object value, bool first) {
  if (watched->kind == kDictOfCache) {
    write->writer.nearest = write->writer.owner = watched_code(watched->about);
  } else {
    const bool is_slot = watched->kind != kDictOfEntries;
    const bool fills = write->fills && (first || write->bits != 0) &&
                       watched->kind != kDictOfLibrary && !write->configures;
    const struct Entry entry = {key, value, is_slot && is_plain(key) ? key : watched->about,
                                is_slot, fills};
    write->writer = find_writer(&entry, g_types[kText]);
  }
  write->bits = write->writer.owner != NULL ? write->bits | open_writer(write->writer.owner) : 0;
}

static void note_write(const struct WatchedDict* watched, int event, Object key, Object value,
                       Object old) {
  Object frame = g_python.PyEval_GetFrame();
  Object dict = (Object)watched->object;
  if (is_special(key) && !is_own(frame)) return;
  bool others = false;
  struct Write* write = earlier_write(dict, token_of(key), &others);
  const bool first = write == NULL;
  const bool configures =
      first && (watched->kind == kDictInLibrary ||
                (watched->kind == kDictOfLibrary && !is_projects_doing(frame, event, dict, key)));
  if (configures && !is_own(frame) && !is_in_setter(frame)) return;
  if (first && (write = new_write(dict, event, key, old, others)) == NULL) {
    log_record(kRecordNoTests, NULL, "a test changes too many objects that outlive it");
    return;
  }
  write->configures = write->configures || configures;
  write->time = use_clock();
  write->after = write->key == kUnknown ? watched->object : token_of(value);
  // A loop writes one entry over and over, and the stack would say the same each time.
  Object code = code_of(frame);
  if (!first && code == write->code && (write->bits == 0 || (write->bits & g_open_writers) != 0))
    return;
  g_python.Py_IncRef(code);
  g_python.Py_DecRef(write->code);
  write->code = code;
  note_writer(watched, write, key, value != NULL ? value : g_python.none, first);
}

// Python calls this just before it changes a watched dictionary, so it must run no Python code.
static int changing(int event, Object dict, Object key, Object value) {
  struct WatchedDict* watched = table_row(&g_dicts, (uintptr_t)dict, false);
  if (watched == NULL || watched->kind == 0 || (!is_runner() && event != kFreed)) return 0;
  if (event == kFreed) {
    watched->kind = 0;
    for (size_t i = 0; i < g_write_count; ++i) {
      if (g_writes[i].dict == dict) g_writes[i].dict = NULL;
    }
  } else if (watched->kind == kDictOfCache && event != kAdded) {
    // Whoever misses an entry makes it again, but an import may have kept the earlier result.
    if (event == kCleared) note_write(watched, kDeleted, g_python.none, NULL, dict);
  } else if (event == kCleared || event == kCloned) {
    // Entry by entry, so that a table that is cleared and filled again counts as unchanged.
    const bool cleared = event == kCleared;
    Object entries = cleared ? dict : key;
    for (intptr_t at = 0; g_python.PyDict_Next(entries, &at, &key, &value) != 0;)
      note_write(watched, cleared ? kDeleted : kAdded, key, cleared ? NULL : value,
                 cleared ? value : NULL);
  } else {
    note_write(watched, event, key, value, NULL);
  }
  return 0;
}

static bool is_librarys(uint64_t kind) { return kind == kDictOfLibrary || kind == kDictInLibrary; }

static void follow(Object dict, Object code) {
  if (!versions_follow(dict, code))
    log_record(kRecordNoTests, NULL, "too many objects outlive its tests");
}

bool writes_may_count(Object code, bool is_setter, Object caller) {
  return is_runner() && (g_sees_all != 0 || is_setter || is_own_code(code) || is_own_code(caller));
}

bool writes_are_watched(Object dict) {
  const struct WatchedDict* watched = table_row(&g_dicts, (uintptr_t)dict, false);
  return watched != NULL && watched->kind != 0 && is_runner();
}

// The libraries' dictionaries are too many to copy, so each is followed from its first such write.
void writes_announce(Object dict, Object key, Object value, bool only_if_absent) {
  if (!writes_are_watched(dict)) return;
  if (key == NULL) {
    Object frame = g_python.PyEval_GetFrame();
    if (g_sees_all != 0 || is_own(frame)) follow(dict, code_of(frame));
    return;
  }
  const bool has_key = is_plain(key) && g_python.PyDict_GetItem(dict, key) != NULL;
  if (has_key && only_if_absent) return;
  const size_t count = g_write_count;
  changing(value == NULL ? kDeleted : has_key ? kModified : kAdded, dict, key, value);
  if (g_write_count != count) follow(dict, NULL);
}

void writes_announce_result(struct WatchedCode* code) {
  if (g_python.minor != 0 && is_runner()) open_writer(code);
}

static void note_difference(const struct Difference* it) {
  const struct WatchedDict* watched = table_row(&g_dicts, (uintptr_t)it->dict, false);
  const bool is_cache = watched->kind == kDictOfCache;
  if (it->after == it->before && !is_cache) return;
  // An entry that a cache lost stands for its being cleared, whatever then takes the key's address.
  const uint64_t key = is_cache && it->after == kAbsent ? token_of(g_python.none) : it->key;
  bool others = false;
  struct Write* write = earlier_write(it->dict, key, &others);
  if (write == NULL && it->code == NULL && (is_special(it->name) || is_librarys(watched->kind)))
    return;
  if (write == NULL && g_write_count == kMostWrites) {
    log_record(kRecordNoTests, NULL, "a test changes too many objects that outlive it");
    return;
  }
  if (write == NULL) {
    const bool exact = !others || g_write_count < kExactWrites;
    write = &g_writes[g_write_count++];
    *write = (struct Write){.dict = it->dict, .key = exact ? key : kUnknown, .after = kUnknown};
    if (exact) g_python.Py_IncRef(write->name = it->name);
    g_python.Py_IncRef(write->code = it->code);
    write->configures = watched->kind == kDictInLibrary;
  }
  if (!write->found)
    write->found_before = write->key == kUnknown || is_cache ? kUnknown : it->before;
  write->found = true;
  write->found_after = write->key == kUnknown ? watched->object : it->after;
  if (is_cache) {
    write->after = write->found_after;
    write->fills = it->after != kAbsent;
    write->time = use_clock();
    note_writer(watched, write, NULL, NULL, true);
  }
}

// What was announced holds only if the entry ended with that value.
static void confirm(struct Write* write) {
  if (write->found_after != write->after) {
    write->writer = (struct Writer){NULL, NULL, NULL};
    write->bits = write->time = 0;
    write->fills = false;
  }
  if (write->found_after != write->after && write->after != kUnknown) {
    g_python.Py_DecRef(write->code);
    write->code = NULL;
  }
  write->before = write->found_before;
  write->after = write->found_after;
}

static void dict_freed(Object dict) { changing(kFreed, dict, NULL, NULL); }

static void catch_up(void) {
  if (g_python.minor != 0 && is_runner()) versions_compare();
}

Object writes_start(Object self, Object arguments) {
  (void)self;
  for (intptr_t i = 0; i < kTypes; ++i) {
    if ((g_types[i] = g_python.PyTuple_GetItem(arguments, i)) == NULL) return NULL;
  }
  if (g_python.minor != 0) {
    versions_start(&(struct Comparer){token_of, is_plain, note_difference, dict_freed});
  } else if (g_watcher < 0 && (g_watcher = g_python.PyDict_AddWatcher(changing)) < 0) {
    return NULL;
  }
  return g_python.Py_BuildValue("i",
                                lazily((void**)&g_writes, kMostWrites * sizeof *g_writes) != NULL);
}

Object writes_watch(Object self, Object arguments) {
  (void)self;
  Object dict = NULL;
  Object about = NULL;
  int kind = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "OiO", &dict, &kind, &about)) return NULL;
  struct WatchedDict* cell = table_row(&g_dicts, (uintptr_t)dict, true);
  if (cell == NULL) log_record(kRecordNoTests, NULL, "too many objects outlive its tests");
  const bool is_adopted = cell != NULL && cell->kind == kDictInLibrary && kind != kDictInLibrary;
  if (cell == NULL || (cell->kind != 0 && !is_adopted)) return g_python.none;
  if (g_python.minor != 0) {
    versions_hear_of_end(dict);
    if (!is_librarys((uint64_t)kind)) follow(dict, NULL);
  } else if (g_python.PyDict_Watch(g_watcher, dict) != 0) {
    return NULL;
  }
  g_python.Py_IncRef(about);
  g_python.Py_DecRef(cell->about);
  cell->kind = (uint64_t)kind;
  cell->about = about;
  return g_python.Py_BuildValue("i", 1);
}

Object writes_set_floor(Object self, Object arguments) {
  (void)self;
  catch_up();
  size_t floor = g_write_count;
  const size_t earlier = g_floor;
  if (!g_python.PyArg_ParseTuple(arguments, "|n", &floor)) return NULL;
  g_floor = floor < g_write_count ? floor : g_write_count;
  return g_python.Py_BuildValue("n", earlier);
}

Object writes_see_all(Object self, Object arguments) {
  (void)self;
  return g_python.PyArg_ParseTuple(arguments, "p", &g_sees_all) ? g_python.none : NULL;
}

static Object value_from(const struct Write* write, intptr_t at, bool by_key, Object* key) {
  Object found = NULL;
  for (Object value = NULL; g_python.PyDict_Next(write->dict, &at, &found, &value) != 0;) {
    if (token_of(value) != write->after || (by_key && token_of(found) != write->key)) continue;
    *key = found;
    return value;
  }
  return NULL;
}

// The whole table if the write stands for several. To look up a key that is not plain could run the
// job's code, so such an entry is found by its value.
static Object value_written(const struct Write* write, Object* key) {
  *key = write->name;
  if (write->key == kUnknown) return write->dict;
  if (write->after == kAbsent) return NULL;
  if (write->name != NULL) return g_python.PyDict_GetItem(write->dict, write->name);
  // A new entry is among the last.
  const intptr_t recent = g_python.PyDict_Size(write->dict) - (intptr_t)g_write_count;
  Object value = value_from(write, recent > 0 ? recent : 0, true, key);
  return value != NULL ? value
                       : value_from(write, write->fills && recent > 0 ? recent : 0, false, key);
}

static Object or_none(Object object) { return object != NULL ? object : g_python.none; }
static Object code_in(const struct WatchedCode* code) {
  return code != NULL ? (Object)code->object : g_python.none;
}

Object writes_fill_of(const struct WatchedCode* owner) {
  Object fill = NULL;
  for (size_t i = g_write_count; i-- > g_floor;) {
    struct Write* write = &g_writes[i];
    if (write->writer.owner != owner || write->shown || write->dict == NULL) continue;
    write->shown = true;
    Object key = NULL;
    Object value = write->key != kUnknown ? value_written(write, &key) : NULL;
    if (value == NULL || (is_special(key) && ends_with(text_of(key), "__"))) continue;
    g_python.Py_DecRef(fill);
    fill = g_python.Py_BuildValue("(OOO)", write->dict, or_none(key), value);
    if (!is_plain(value)) break;
  }
  return fill;
}

Object writes_patches(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  Object all = g_python.PyList_New(0);
  for (size_t i = 0; all != NULL && i < g_write_count; ++i) {
    const struct Write* write = &g_writes[i];
    const struct WatchedCode* owner = write->writer.owner;
    const bool by_hook = owner != NULL && (owner->flags & kCodeIsHook) != 0;
    if (write->dict == NULL || write->after == write->before || write->writer.nearest == NULL ||
        (owner != NULL && !by_hook))
      continue;
    Object value = write->name != NULL ? g_python.PyDict_GetItem(write->dict, write->name) : NULL;
    append_new(all, g_python.Py_BuildValue("(OOOi)", write->dict, or_none(write->name),
                                           or_none(value), by_hook));
  }
  return all;
}

Object watched_dict(uint64_t node) {
  // Python turns an address into an identity by rotating it four bits to the right.
  const struct WatchedDict* watched = node != 0 ? table_row(&g_dicts, node << 4U, false) : NULL;
  return watched != NULL && watched->kind != 0 ? (Object)watched->object : NULL;
}

Object writes_dict_at(Object self, Object arguments) {
  (void)self;
  unsigned long long node = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "K", &node)) return NULL;
  return g_python.Py_BuildValue("O", or_none(watched_dict(node)));
}

Object writes_take(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  catch_up();
  Object all = g_python.PyList_New(0);
  // Making a tuple may collect garbage, and so add writes.
  for (size_t i = g_floor; all != NULL && i < g_write_count; ++i) {
    struct Write* write = &g_writes[i];
    if (g_python.minor != 0) confirm(write);
    if (write->dict != NULL && write->after != write->before) {
      const int how = write->configures         ? kWriteConfigures
                      : write->after == kAbsent ? kWriteRemoves
                      : write->fills            ? kWriteFills
                                                : kWriteReplaces;
      Object key = NULL;
      Object value = value_written(write, &key);
      append_new(
          all, g_python.Py_BuildValue("(OOOiKOOOOKK)", write->dict, or_none(key), or_none(value),
                                      how, write->before, or_none(write->code),
                                      code_in(write->writer.nearest), code_in(write->writer.owner),
                                      code_in(write->writer.guard), write->bits, write->time));
    }
    g_python.Py_DecRef(write->name);
    g_python.Py_DecRef(write->code);
    g_writes[i].dict = NULL;
  }
  g_write_count = g_floor;
  return all;
}
