#include "library/python/filters.h"

#include <string.h>

#include "library/base/table.h"
#include "library/python/api.h"
#include "library/python/events.h"

static Object g_called;
static Object g_audited;
static Object g_getattr;
static Object g_hasattr;
static Object g_module;
static struct Table g_sites = {NULL, sizeof(uintptr_t),
                               1 << 14};  // the calls whose names are computed
// The code that takes a function's only to describe it.
static struct Table g_examiners = {NULL, sizeof(uintptr_t), 1 << 10};

Object filters_start(Object self, Object arguments) {
  (void)self;
  if (!g_python.PyArg_ParseTuple(arguments, "OOOOO", &g_called, &g_audited, &g_getattr, &g_hasattr,
                                 &g_module))
    return NULL;
  g_python.Py_IncRef(g_called);
  g_python.Py_IncRef(g_audited);
  return g_python.none;
}

// (code, offset, function, first argument)
Object filter_call(Object self, Object const* a, intptr_t count) {
  (void)self;
  if (count != 4) return g_python.none;
  const bool plain = (a[2] == g_getattr || a[2] == g_hasattr) &&
                     g_python.PyType_IsSubtype(type_of(a[3]), g_module) == 0;
  const uintptr_t site = (uintptr_t)a[0] ^ (uintptr_t)g_python.PyObject_Hash(a[1]) << 48U;
  if (plain && table_row(&g_sites, site, false) != NULL) return g_python.none;
  Object answer = g_python.PyObject_CallFunctionObjArgs(g_called, a[0], a[1], a[2], a[3], NULL);
  if (plain && answer == g_python.none) table_row(&g_sites, site, true);
  return answer;
}

static bool is_text(Object object, const char* text) { return strcmp(text_of(object), text) == 0; }

// whittle_audit.py has the same events.
static bool is_handled(const char* event) {
  static const char* const kEvents[] = {
      "open",     "os.mkdir",          "os.remove",          "os.rename",
      "os.rmdir", "pickle.find_class", "object.__setattr__", "object.__delattr__"};
  for (size_t i = 0; i < sizeof kEvents / sizeof *kEvents; ++i) {
    if (event[0] == kEvents[i][0] && strcmp(event, kEvents[i]) == 0) return true;
  }
  return false;
}

// Null before Python 3.10.
static Object running_code(void) {
  Object frame = g_python.PyFrame_GetCode != NULL ? g_python.PyEval_GetFrame() : NULL;
  Object code = frame != NULL ? g_python.PyFrame_GetCode(frame) : NULL;
  g_python.Py_DecRef(code);
  return code;
}

// (event, its arguments)
Object filter_audit(Object self, Object const* a, intptr_t count) {
  (void)self;
  if (count != 2) return g_python.none;
  if (g_python.minor != 0 && is_text(a[0], "sys.settrace")) events_displaced();
  const bool takes = is_text(a[0], "object.__getattr__");
  if (takes ? !is_text(g_python.PyTuple_GetItem(a[1], 1), "__code__") : !is_handled(text_of(a[0])))
    return g_python.none;
  Object taker = takes ? running_code() : NULL;
  if (taker != NULL && table_row(&g_examiners, (uintptr_t)taker, false) != NULL)
    return g_python.none;
  Object answer = g_python.PyObject_CallFunctionObjArgs(g_audited, a[0], a[1], NULL);
  if (taker != NULL && answer != NULL && answer != g_python.none &&
      table_row(&g_examiners, (uintptr_t)taker, true) != NULL)
    g_python.Py_IncRef(taker);  // so that no other takes its address
  return answer;
}
