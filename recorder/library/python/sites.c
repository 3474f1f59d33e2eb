#include "library/python/sites.h"

#include <string.h>

#include "library/python/writes.h"

enum Opcode {
  kStoreItem = 60,
  kDeleteItem = 61,
  kImportAll = 84,
  kStoreName = 90,
  kDeleteName = 91,
  kStoreAttribute = 95,
  kDeleteAttribute = 96,
  kStoreGlobal = 97,
  kDeleteGlobal = 98,
  kCallUnpacking = 142,
  kPrefix = 144,
  // Only 3.10 has these three.
  kCallFunction = 131,
  kCallWithNames = 141,
  kCallMethod = 161,
  kBeforeCall = 166,  // only 3.11
};

enum Effect { kSets, kSetsIfAbsent, kRemoves, kWritesAny };
static const struct {
  const char* name;
  bool on_attribute;  // or else on a dictionary's entry
  enum Effect effect;
} kStoring[] = {{"setattr", true, kSets},      {"__setattr__", true, kSets},
                {"delattr", true, kRemoves},   {"__delattr__", true, kRemoves},
                {"__setitem__", false, kSets}, {"setdefault", false, kSetsIfAbsent},
                {"setitem", false, kSets},     {"delitem", false, kRemoves},
                {"pop", false, kRemoves},      {"__delitem__", false, kRemoves},
                {"update", false, kWritesAny}, {"clear", false, kWritesAny},
                {"popitem", false, kWritesAny}};
enum { kStoringCount = sizeof kStoring / sizeof *kStoring };

static int storing_index(Object name) {
  const char* text = text_of(name);
  for (int i = 0; i < kStoringCount; ++i) {
    if (strcmp(text, kStoring[i].name) == 0) return i;
  }
  return -1;
}

bool mentions_storing_function(Object code) {
  Object names = g_python.PyObject_GetAttrString(code, "co_names");
  bool found = false;
  for (intptr_t i = names != NULL ? g_python.PyObject_Size(names) : 0; !found && i-- > 0;)
    found = storing_index(g_python.PyTuple_GetItem(names, i)) >= 0;
  g_python.Py_DecRef(names);
  return found;
}

struct Instruction instruction_at(const uint8_t* bytecode, size_t offset) {
  uint32_t argument = 0;
  for (; bytecode[offset] == kPrefix; offset += 2)
    argument = (argument | bytecode[offset + 1]) << 8U;
  struct Instruction found = {bytecode[offset], argument | bytecode[offset + 1], offset};
  if (g_python.minor == 11 && found.opcode == kBeforeCall) {
    for (found.offset += 4; bytecode[found.offset] == kPrefix;) found.offset += 2;
  }
  return found;
}

int kind_of_site(uint8_t opcode, bool calls_store) {
  const bool calls = g_python.minor == 11 ? opcode == kBeforeCall
                                          : opcode == kCallFunction || opcode == kCallWithNames ||
                                                opcode == kCallMethod;
  if (calls || opcode == kCallUnpacking) return kSiteCalls | (calls_store ? kSiteStores : 0);
  const bool stores = opcode == kStoreItem || opcode == kDeleteItem || opcode == kImportAll ||
                      opcode == kStoreName || opcode == kDeleteName ||
                      (opcode >= kStoreAttribute && opcode <= kDeleteGlobal);
  return stores ? kSiteStores : 0;
}

static struct Call unpacking_call(Object function, Object given) {
  struct Call call = {function, {NULL}};
  const bool is_tuple = g_python.PyType_IsSubtype(type_of(given), g_python.tuple) != 0;
  const bool is_list = g_python.PyType_IsSubtype(type_of(given), g_python.list) != 0;
  for (intptr_t i = 0; i < 3 && (is_tuple || is_list); ++i)
    call.arguments[i] = (is_list ? g_python.PyList_GetItem : g_python.PyTuple_GetItem)(given, i);
  g_python.PyErr_Clear();  // there may be fewer
  return call;
}

struct Call call_at(const struct Frame* frame, struct Instruction instruction) {
  if (instruction.opcode == kCallUnpacking) {
    Object* given = frame->top - 1 - (instruction.argument & 1U);
    return unpacking_call(given[-1], *given);
  }
  Object* end = frame->top - (instruction.opcode == kCallWithNames);
  Object* function = end - instruction.argument - 1;
  const bool may_be_method = instruction.opcode == kCallMethod || instruction.opcode == kBeforeCall;
  if (may_be_method && function[-1] != NULL) --function;
  struct Call call = {*function, {NULL}};
  for (int i = 0; i < 3 && function + 1 + i < end; ++i) call.arguments[i] = function[1 + i];
  return call;
}

// Only the interpreter's own functions are asked for their names, so no code of the job's runs.
static void announce_call(struct Call call) {
  Object type = type_of(call.function);
  const bool is_builtin = type == g_python.builtin;
  if (!is_builtin && type != g_python.method_of_type && type != g_python.slot_of_type) return;
  Object name = g_python.PyObject_GetAttrString(call.function, "__name__");
  const int index = storing_index(name);
  g_python.Py_DecRef(name);
  if (index < 0) return;
  Object* given = call.arguments;
  Object bound = is_builtin ? g_python.PyCFunction_GetSelf(call.function) : NULL;
  Object subject = bound != NULL && is_dict(bound) ? bound : *given++;
  if (subject == NULL) return;
  Object dict = kStoring[index].on_attribute ? attributes_of(subject) : subject;
  const enum Effect effect = kStoring[index].effect;
  if (effect == kWritesAny && given[0] != NULL && is_dict(given[0]) && writes_are_watched(dict)) {
    Object key = NULL;
    Object item = NULL;
    for (intptr_t at = 0; g_python.PyDict_Next(given[0], &at, &key, &item) != 0;)
      writes_announce(dict, key, item, false);
  }
  Object value = effect == kRemoves ? NULL : given[1] != NULL ? given[1] : g_python.none;
  writes_announce(dict, effect == kWritesAny ? NULL : given[0], value, effect == kSetsIfAbsent);
}

void announce_store(const struct Frame* frame, struct Instruction instruction) {
  const uint8_t opcode = instruction.opcode;
  Object* top = frame->top;
  if (opcode == kStoreItem || opcode == kDeleteItem) {
    writes_announce(top[-2], top[-1], opcode == kStoreItem ? top[-3] : NULL, false);
  } else if (opcode == kImportAll) {
    writes_announce(frame->locals, NULL, NULL, false);
  } else if (opcode > kDeleteGlobal) {
    announce_call(call_at(frame, instruction));
  } else {
    Object dict = opcode >= kStoreGlobal      ? frame->globals
                  : opcode >= kStoreAttribute ? attributes_of(top[-1])
                                              : frame->locals;
    if (!writes_are_watched(dict)) return;
    Object value = opcode == kStoreAttribute                        ? top[-2]
                   : opcode == kStoreName || opcode == kStoreGlobal ? top[-1]
                                                                    : NULL;
    Object names = g_python.PyObject_GetAttrString(frame->code, "co_names");
    writes_announce(dict, g_python.PyTuple_GetItem(names, instruction.argument), value, false);
    g_python.Py_DecRef(names);
  }
}
