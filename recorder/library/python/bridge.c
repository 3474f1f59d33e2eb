#include "library/python/bridge.h"

#include <string.h>

#include "format.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/patch/function_patch.h"
#include "library/program/activity.h"
#include "library/python/api.h"
#include "library/python/codes.h"
#include "library/python/events.h"
#include "library/python/filters.h"
#include "library/python/frames.h"
#include "library/python/polled.h"
#include "library/python/writers.h"
#include "library/python/writes.h"
#include "log_layout.h"

static struct link_map* g_interpreter;
static Object g_unknown;  // is called for code that is not watched
static Object g_more;     // and this the first time in a scope, for code that kCodeTellsMore
static Object g_left;     // and this when code returns that Python must hear of
static Object g_type_error;

// Runs at every call of the project's functions, where a callback in Python would cost too much.
static Object entered(Object self, Object const* arguments, intptr_t count) {
  (void)self;
  if (count != 2) return g_python.none;
  struct WatchedCode* code = watched_code(arguments[0]);
  if (code == NULL)
    return g_python.PyObject_CallFunctionObjArgs(g_unknown, arguments[0], arguments[1], NULL);
  if (g_open_writers != 0 || (code->flags & kCodeIsWriter) != 0) writers_entering(code);
  if (use_slot(code->slot) && (code->flags & kCodeTellsMore) != 0)
    return g_python.PyObject_CallFunctionObjArgs(g_more, arguments[0], NULL);
  return g_python.none;
}

// (code, offset, value). Most watched functions have stored nothing, and need no call of Python.
static Object returned(Object self, Object const* arguments, intptr_t count) {
  (void)self;
  if (count != 3) return g_python.none;
  struct WatchedCode* code = watched_code(arguments[0]);
  if (code != NULL && (code->flags & kCodeIsCached) != 0) writes_announce_result(code);
  const bool is_function = code != NULL && (code->flags & kCodeIsFunction) != 0;
  if (!is_function || (code->flags & kCodeIsCached) != 0)
    return g_python.PyObject_CallFunctionObjArgs(g_left, arguments[0], arguments[2], NULL);
  Object fill = (code->flags & kCodeIsWriter) != 0 ? writes_fill_of(code) : NULL;
  if (fill == NULL) return g_python.none;
  Object answer = g_python.PyObject_CallFunctionObjArgs(g_left, arguments[0], fill, NULL);
  g_python.Py_DecRef(fill);
  return answer;
}

// (code, offset, exception). A call that does not fit a signature raises this and enters nothing.
static Object raised(Object self, Object const* arguments, intptr_t count) {
  (void)self;
  if (count != 3 || type_of(arguments[2]) != g_type_error) return g_python.none;
  Object words = g_python.PyException_GetArgs(arguments[2]);
  const char* text = text_of(g_python.PyTuple_GetItem(words, 0));
  if ((strstr(text, "() takes") != NULL || strstr(text, "() missing") != NULL ||
       strstr(text, "() got") != NULL || strstr(text, "abstract class") != NULL) &&
      (in_test_scope() || watched_code(arguments[0]) != NULL))
    log_record(kRecordTrait, NULL, kWordTypeError);
  g_python.Py_DecRef(words);
  return g_python.none;
}

static Object start(Object self, Object arguments) {
  (void)self;
  if (!g_python.PyArg_ParseTuple(arguments, "OOOO", &g_unknown, &g_more, &g_left, &g_type_error))
    return NULL;
  g_python.Py_IncRef(g_unknown);
  g_python.Py_IncRef(g_more);
  g_python.Py_IncRef(g_left);
  return g_python.none;
}

static Object run_tests(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  return g_python.Py_BuildValue("i", become_runner());
}

static Object bind(Object self, Object arguments) {
  (void)self;
  Object code = NULL;
  const char* name = NULL;
  const char* file = NULL;
  int flags = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "Oyyi", &code, &name, &file, &flags)) return NULL;
  struct RecordSlot* slot = slot_of(log_hash(kRecordPython, name, file));
  struct WatchedCode* watched = slot != NULL ? watch_code(code) : NULL;
  if (watched != NULL) {
    g_python.Py_IncRef(code);  // so that no other takes its address
    watched->slot = slot;
    watched->flags = (uintptr_t)flags;
    writers_entering(watched);
  }
  log_record(kRecordPython, name, file);
  return g_python.Py_BuildValue("i", watched != NULL);
}

static Object flag(Object self, Object arguments) {
  (void)self;
  Object code = NULL;
  int flags = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "Oi", &code, &flags)) return NULL;
  struct WatchedCode* watched = watched_code(code);
  if (watched != NULL) watched->flags |= (uintptr_t)flags;
  return g_python.none;
}

static Object used_since(Object self, Object arguments) {
  (void)self;
  Object code = NULL;
  unsigned long long time = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "OK", &code, &time)) return NULL;
  const struct WatchedCode* watched = watched_code(code);
  return g_python.Py_BuildValue("i", watched != NULL && watched->slot->last_used > time);
}

static Object enter(Object self, Object arguments) {
  (void)self;
  unsigned long long scope = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "K", &scope)) return NULL;
  enter_scope(scope);
  if (is_runner()) patches_in_new_scope();
  return g_python.none;
}

static Object share(Object self, Object arguments) {
  (void)self;
  unsigned long long writers = 0;
  unsigned long long until = UINT64_MAX;
  if (!g_python.PyArg_ParseTuple(arguments, "K|K", &writers, &until)) return NULL;
  share_work(writers, until);
  return g_python.none;
}

static Object scope(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  return g_python.Py_BuildValue("K", current_scope());
}

static Object now(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  return g_python.Py_BuildValue("K", use_clock());
}

static Object end_interval(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  writers_forget();
  patches_end_test_interval();
  end_test_interval();
  return g_python.none;
}

static Object child(Object self, Object arguments) {
  (void)self;
  unsigned long long runner = 0;
  size_t at = 0;
  bool alive = false;
  if (!g_python.PyArg_ParseTuple(arguments, "Kn", &runner, &at)) return NULL;
  const uint64_t scope = next_child(&at, runner, &alive);
  return scope == 0 ? g_python.none : g_python.Py_BuildValue("(Kin)", scope, alive, at);
}

static Object variable(Object self, Object arguments) {
  (void)self;
  Object frame = NULL;
  Object name = NULL;
  if (!g_python.PyArg_ParseTuple(arguments, "OO", &frame, &name)) return NULL;
  return g_python.PyFrame_GetVar(frame, name);
}

static Object has_buffer(Object self, Object arguments) {
  (void)self;
  Object object = NULL;
  if (!g_python.PyArg_ParseTuple(arguments, "O", &object)) return NULL;
  enum { kBufferSlot = 1 };
  return g_python.Py_BuildValue("i", g_python.PyType_GetSlot(object, kBufferSlot) != NULL);
}

static Object count(Object self, Object arguments) {
  (void)self;
  int which = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "p", &which)) return NULL;
  return g_python.Py_BuildValue("K",
                                __atomic_add_fetch(&g_log->counters[which], 1, __ATOMIC_RELAXED));
}

static Object folder(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  return g_python.Py_BuildValue("y", g_folder);
}

static Object digest(Object self, Object arguments) {
  (void)self;
  const char* text = NULL;
  char hex[17] = "";
  if (!g_python.PyArg_ParseTuple(arguments, "y", &text)) return NULL;
  write_hex(hex, whittle_checksum(text, strlen(text)), 16);
  return g_python.Py_BuildValue("s", hex);
}

enum { kTakesTuple = 1, kTakesOne = 8, kTakesArray = 0x80 };
enum { kForAnyVersion = 2 };  // the first of these
static const struct Function {
  const char* name;
  void* function;
  int form;
  const char* help;
} kFunctions[] = {{"audited", (void*)filter_audit, kTakesArray, NULL},
                  {"start_filters", (void*)filters_start, kTakesTuple, NULL},
                  {"entered", (void*)entered, kTakesArray, NULL},
                  {"returned", (void*)returned, kTakesArray, NULL},
                  {"dict_at", (void*)writes_dict_at, kTakesTuple, NULL},
                  {"hash_memory", (void*)polled_hash_memory, kTakesTuple, NULL},
                  {"raised", (void*)raised, kTakesArray, NULL},
                  {"called", (void*)filter_call, kTakesArray, NULL},
                  {"start", (void*)start, kTakesTuple, NULL},
                  {"become_runner", (void*)run_tests, kTakesTuple, NULL},
                  {"bind", (void*)bind, kTakesTuple, NULL},
                  {"flag", (void*)flag, kTakesTuple, NULL},
                  {"used_since", (void*)used_since, kTakesTuple, NULL},
                  {"enter", (void*)enter, kTakesTuple, NULL},
                  {"share", (void*)share, kTakesTuple, NULL},
                  {"scope", (void*)scope, kTakesTuple, NULL},
                  {"now", (void*)now, kTakesTuple, NULL},
                  {"end_interval", (void*)end_interval, kTakesTuple, NULL},
                  {"child", (void*)child, kTakesTuple, NULL},
                  {"variable", (void*)variable, kTakesTuple, NULL},
                  {"has_buffer", (void*)has_buffer, kTakesTuple, NULL},
                  {"count", (void*)count, kTakesTuple, NULL},
                  {"digest", (void*)digest, kTakesTuple, NULL},
                  {"folder", (void*)folder, kTakesTuple, NULL},
                  {"patches", (void*)writes_patches, kTakesTuple, NULL},
                  {"writers", (void*)writers_list, kTakesTuple, NULL},
                  {"start_writes", (void*)writes_start, kTakesTuple, NULL},
                  {"watch", (void*)writes_watch, kTakesTuple, NULL},
                  {"set_floor", (void*)writes_set_floor, kTakesTuple, NULL},
                  {"see_all_writes", (void*)writes_see_all, kTakesTuple, NULL},
                  {"take_writes", (void*)writes_take, kTakesTuple, NULL},
                  {"start_events", (void*)events_start, kTakesTuple, NULL},
                  {"hand_over", (void*)events_hand_over, kTakesTuple, NULL},
                  {"watch_code", (void*)events_watch, kTakesTuple, NULL},
                  {"restart_events", (void*)events_restart, kTakesTuple, NULL},
                  {"start_polling", (void*)polled_start, kTakesTuple, NULL},
                  {"fill_row", (void*)polled_fill_row, kTakesTuple, NULL},
                  {"anchor", (void*)polled_anchor, kTakesTuple, NULL},
                  {"polled_at", (void*)polled_at, kTakesTuple, NULL},
                  {"token", (void*)polled_token, kTakesOne, NULL},
                  {"compare", (void*)polled_compare, kTakesOne, NULL}};

enum { kFunctionCount = sizeof kFunctions / sizeof *kFunctions };

// None is immortal only from 3.12 on. Before that, Python calls this in each function's place, with
// the function's index as `self`.
static Object counting_none(Object self, Object const* arguments, intptr_t count) {
  // For a function that takes a tuple or one object, `arguments` is that.
  Object (*function)(Object, Object const*, intptr_t) =
      kFunctions[g_python.PyObject_Hash(self)].function;
  Object result = function(NULL, arguments, count);
  if (result == g_python.none) g_python.Py_IncRef(result);
  return result;
}

static Object new_function(size_t index, enum PythonApi api) {
  static struct Function counting[kFunctionCount];
  if (api == kApiOf312) return g_python.PyCFunction_NewEx(&kFunctions[index], NULL, NULL);
  counting[index] = kFunctions[index];
  counting[index].function = (void*)counting_none;
  return g_python.PyCFunction_NewEx(&counting[index], g_python.Py_BuildValue("n", index), NULL);
}

void python_found(struct link_map* object) {
  if (g_interpreter != NULL) return;
  g_interpreter = object;
  set_python_waiting(true);
}

void python_install_functions(void) {
  static bool installed;  // once, so never to a second interpreter
  if (installed || g_interpreter == NULL) return;
  installed = true;
  const enum PythonApi api = find_python_api(g_interpreter);
  if (api == kNoApi) return;
  if (api == kApiOf310) {
    stand_in_for_frames();
    events_found(g_interpreter);
  }
  const size_t usable = api == kOlderApi ? kForAnyVersion : kFunctionCount;
  const int held = g_python.PyGILState_Ensure();
  g_python.none = g_python.Py_BuildValue("");
  Object all = g_python.PyDict_New();
  for (size_t i = 0; all != NULL && i < usable; ++i) {
    Object function = new_function(i, api);
    if (function != NULL) g_python.PyDict_SetItemString(all, kFunctions[i].name, function);
    g_python.Py_DecRef(function);
  }
  if (all != NULL) g_python.PySys_SetObject("_whittle", all);
  g_python.Py_DecRef(all);
  g_python.PyErr_Clear();
  g_python.PyGILState_Release(held);
}
