#include "library/python/polled.h"

#include <stdbool.h>
#include <string.h>

#include "format.h"
#include "library/base/table.h"
#include "library/python/writes.h"

enum { kMostHops = 7, kMostAnchors = 200, kSmallDict = 16 };

struct Row {
  Object object;  // only to be compared
  Object type;    // likewise
  uint64_t token;
  // Its anchor is one of these three.
  uint64_t dict;  // the node of a watched one
  Object weak;    // a reference to this weak one is held
  uint32_t row;
  uint32_t path[kMostHops];
  uint8_t hops;
  bool only_size;
};

static struct Row* g_rows;  // the first is not used
static Object g_dict;
static Object g_list;
static Object g_tuple;
static Object g_wrappers;      // a tuple of the types that a path may go through
static uint32_t g_last_place;  // neighbours are sought one after the other

// Its low half is the number of parts, and its high half their hash.
static int add_part(Object part, void* notes) {
  uint64_t* token = notes;
  const uint64_t mixed = ((*token >> 32U) ^ (uintptr_t)part) * 0x9e3779b97f4a7c15U;
  *token = (mixed & ~(uint64_t)UINT32_MAX) | (uint32_t)(*token + 1);
  return 0;
}

static uint64_t token_of_parts(Object object, bool only_size) {
  uint64_t token = 0;
  if (only_size) return (uint64_t)g_python.PyObject_Size(object);
  for_each_part(object, add_part, &token);
  return token;
}

struct Countdown {
  size_t left;
  Object part;
};

static int count_down(Object part, void* notes) {
  struct Countdown* countdown = notes;
  if (countdown->left-- != 0) return 0;
  countdown->part = part;
  return 1;
}

// Null past the end. A dictionary's keys are at the even places, and a removed entry has the next.
static Object part_at(Object whole, size_t place) {
  Object type = type_of(whole);
  const intptr_t index = (intptr_t)place;
  if (type == g_list || type == g_tuple) {
    if (index >= g_python.PyObject_Size(whole)) return NULL;
    return (type == g_list ? g_python.PyList_GetItem : g_python.PyTuple_GetItem)(whole, index);
  }
  if (type == g_dict || g_python.PyType_IsSubtype(type, g_dict) != 0) {
    Object entry[2] = {NULL, NULL};
    intptr_t at = index / 2;
    return g_python.PyDict_Next(whole, &at, &entry[0], &entry[1]) != 0 ? entry[index % 2] : NULL;
  }
  struct Countdown countdown = {place, NULL};
  for_each_part(whole, count_down, &countdown);
  return countdown.part;
}

// A small dictionary may be a function's attributes or defaults.
static bool is_passed_through(Object part) {
  Object type = type_of(part);
  if (type == g_dict) return g_python.PyDict_Size(part) <= kSmallDict;
  if (g_python.PyObject_IS_GC(part) == 0) return false;
  for (intptr_t i = g_python.PyObject_Size(g_wrappers); i-- > 0;) {
    if (g_python.PyType_IsSubtype(type, g_python.PyTuple_GetItem(g_wrappers, i)) != 0) return true;
  }
  return false;
}

static bool is_rows(const struct Row* row, Object object) {
  return object != NULL && object == row->object && type_of(object) == row->type;
}

// Fills in the rest of the path, if `part`, which lies that many hops down, leads to the object.
// NOLINTNEXTLINE(misc-no-recursion)
static bool leads_there(struct Row* row, Object part, uint8_t hops) {
  row->hops = hops;
  if (is_rows(row, part)) return true;
  if (hops == kMostHops || !is_passed_through(part)) return false;
  Object inner = NULL;
  for (uint32_t place = 0; (inner = part_at(part, place)) != NULL; ++place) {
    row->path[hops] = place;
    if (leads_there(row, inner, hops + 1)) return true;
  }
  return false;
}

// Outwards from where it was, since items mostly move by a little.
static bool seek(struct Row* row, Object anchor) {
  const uint32_t start = row->hops != 0 ? row->path[0] : g_last_place;
  row->hops = 0;
  if (is_rows(row, anchor)) return true;
  bool more = true;
  for (uint32_t step = 0; more || step <= start; ++step) {
    Object after = more ? part_at(anchor, start + step) : NULL;
    Object before = step != 0 && step <= start ? part_at(anchor, start - step) : NULL;
    more = after != NULL;
    const bool is_after = more && leads_there(row, after, 1);
    if (is_after || (before != NULL && leads_there(row, before, 1))) {
      g_last_place = row->path[0] = is_after ? start + step : start - step;
      return true;
    }
  }
  row->hops = 0;
  return false;
}

// A borrowed reference; null if it is lost.
// NOLINTNEXTLINE(misc-no-recursion)
static Object object_of(struct Row* row, int depth) {
  Object anchor = NULL;
  if (row->weak != NULL) {
    anchor = g_python.PyObject_CallFunctionObjArgs(row->weak, NULL);
    g_python.Py_DecRef(anchor);
  } else if (row->row != 0) {
    anchor = depth < kMostAnchors ? object_of(&g_rows[row->row], depth + 1) : NULL;
  } else {
    anchor = watched_dict(row->dict);
  }
  if (anchor == NULL) return NULL;
  Object part = anchor;
  for (size_t i = 0; part != NULL && i < row->hops; ++i) part = part_at(part, row->path[i]);
  return is_rows(row, part) || seek(row, anchor) ? row->object : NULL;
}

Object polled_start(Object self, Object arguments) {
  (void)self;
  if (!g_python.PyArg_ParseTuple(arguments, "OOOO", &g_dict, &g_list, &g_tuple, &g_wrappers))
    return NULL;
  g_python.Py_IncRef(g_wrappers);
  return g_python.Py_BuildValue("i", lazily((void**)&g_rows, kMostPolled * sizeof *g_rows) != NULL);
}

Object polled_fill_row(Object self, Object arguments) {
  (void)self;
  unsigned index = 0;
  Object object = NULL;
  int only_size = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "IOp", &index, &object, &only_size)) return NULL;
  struct Row* row = &g_rows[index % kMostPolled];
  g_python.Py_DecRef(row->weak);
  *row = (struct Row){.object = object,
                      .type = type_of(object),
                      .token = token_of_parts(object, only_size != 0),
                      .only_size = only_size != 0};
  return g_python.none;
}

Object polled_anchor(Object self, Object arguments) {
  (void)self;
  unsigned index = 0;
  unsigned long long dict = 0;
  unsigned outer = 0;
  Object weak = NULL;
  if (!g_python.PyArg_ParseTuple(arguments, "IKIO", &index, &dict, &outer, &weak)) return NULL;
  struct Row* row = &g_rows[index % kMostPolled];
  g_python.Py_DecRef(row->weak);
  row->dict = dict;
  row->row = outer % kMostPolled;
  g_python.Py_IncRef(row->weak = weak != g_python.none ? weak : NULL);
  return g_python.Py_BuildValue("i", object_of(row, 0) != NULL);
}

Object polled_at(Object self, Object arguments) {
  (void)self;
  unsigned index = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "I", &index)) return NULL;
  Object object = object_of(&g_rows[index % kMostPolled], 0);
  return g_python.Py_BuildValue("O", object != NULL ? object : g_python.none);
}

Object polled_compare(Object self, Object group) {
  (void)self;
  Object changes = g_python.PyList_New(0);
  Object index = NULL;
  Object node = NULL;
  for (intptr_t at = 0; changes != NULL && g_python.PyDict_Next(group, &at, &index, &node) != 0;) {
    struct Row* row = &g_rows[g_python.PyObject_Hash(index) % kMostPolled];
    Object object = object_of(row, 0);
    const uint64_t before = row->token;
    if (object != NULL) row->token = token_of_parts(object, row->only_size);
    if (object == NULL || row->token != before)
      append_new(changes, g_python.Py_BuildValue("(OKK)", node, before, row->token));
  }
  return changes;
}

Object polled_token(Object self, Object object) {
  (void)self;
  return g_python.Py_BuildValue("K", token_of_parts(object, false));
}

Object polled_hash_memory(Object self, Object arguments) {
  (void)self;
  unsigned long long address = 0;
  size_t size = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "Kn", &address, &size)) return NULL;
  const char* bytes = (const char*)(uintptr_t)address;
  uint64_t hash = size;
  for (size_t at = 0; address != 0 && at < size; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
    hash = ((hash << 5U | hash >> 59U) ^ word) * 0x9e3779b97f4a7c15U;
  }
  return g_python.Py_BuildValue("K", hash);
}
