#include "library/python/polled.h"

#include <stdbool.h>
#include <string.h>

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

// Python's part holds each twice. With the GIL, every version keeps the count in the first word.
static bool is_abandoned(Object object) {
  uint32_t count = 0;
  memcpy(&count, object, sizeof count);
  return count <= 2;
}

Object polled_token(Object self, Object arguments) {
  (void)self;
  Object object = NULL;
  int only_size = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "Op", &object, &only_size)) return NULL;
  return g_python.Py_BuildValue("K", token_of_parts(object, only_size != 0));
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

Object polled_compare(Object self, Object arguments) {
  (void)self;
  Object objects = NULL;
  Object bytes = NULL;
  int only_size = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "OOp", &objects, &bytes, &only_size)) return NULL;
  Object changes = g_python.PyList_New(0);
  const intptr_t count = g_python.PyByteArray_Size(bytes) / (intptr_t)sizeof(uint64_t);
  for (intptr_t i = 0; changes != NULL && i < count && i < g_python.PyList_Size(objects); ++i) {
    Object object = g_python.PyList_GetItem(objects, i);
    if (object == g_python.none) continue;
    uint64_t before = 0;
    char* place = g_python.PyByteArray_AsString(bytes) + i * (intptr_t)sizeof before;
    memcpy(&before, place, sizeof before);
    const bool dropped = is_abandoned(object);
    const uint64_t after = dropped ? before : token_of_parts(object, only_size != 0);
    memcpy(place, &after, sizeof after);
    if (dropped || after != before)
      append_new(changes, g_python.Py_BuildValue("(nKK)", i, before, after));
  }
  return changes;
}
