#include "library/python/frames.h"

#include <string.h>

struct Thread310 {
  void* links[3];
  void* frame;
  int depth;
  int unused[2];
  int in_hook;
  struct Hooks hooks;
};
struct Thread311 {
  void* links[3];
  int unused[2];
  int remaining;
  int limit;
  int headroom;
  int in_hook;
  int event;
  struct Hooks hooks;
};
struct Frame310 {
  void* head[3];
  void* caller;
  Object code;
  Object builtins;
  Object globals;
  Object locals;
  Object* stack;
  Object trace;
  int depth;
  struct TraceFlags flags;
  Object generator;
  int instruction;
  int line;
  int blocks[62];
  Object variables[];
};
struct Frame311 {
  Object function;
  Object globals;
  Object builtins;
  Object locals;
  Object code;
  Object object;
  void* caller;
  uint8_t* instruction;
  int top;
  bool is_entry;
  bool is_in_generator;
  Object variables[];
};
struct FrameObject311 {
  void* head[3];
  void* frame;
  Object trace;
  int line;
  struct TraceFlags flags;
};

// Places in objects, counted in words.
enum { kType = 1, kVersion = 3, kManagedDict = -3 };
enum { kBasicSize = 4, kFree = 6, kFlags = 21, kBase = 32, kDict = 33, kInit = 37 };
enum { kHasManagedDict = 1 << 4, kIsDict = 1 << 29 };
static const uintptr_t kIsType = (uintptr_t)1 << 31U;

static void** word(Object object, int index) { return (void**)object + index; }
static uintptr_t flags_of(Object object) { return (uintptr_t)*word(*word(object, kType), kFlags); }

struct Thread thread_of(void* state) {
  struct Thread310* older = state;
  struct Thread311* newer = state;
  if (g_python.minor == 10)
    return (struct Thread){older->links[2], &older->hooks, &older->in_hook, older->depth,
                           older->frame};
  return (struct Thread){newer->links[2], &newer->hooks, &newer->in_hook,
                         newer->limit - newer->remaining, ((void**)newer->hooks.use_tracing)[1]};
}

struct Frame frame_of(void* frame) {
  if (g_python.minor == 10) {
    struct Frame310* it = frame;
    return (struct Frame){it->code,      it->globals,           it->locals,
                          it->variables, it->stack + it->depth, it->caller};
  }
  struct Frame311* it = frame;
  return (struct Frame){it->code,  it->globals, it->locals, it->variables, it->variables + it->top,
                        it->caller};
}

void* frame_in(Object frame_object) {
  return g_python.minor == 10 ? frame_object : ((struct FrameObject311*)frame_object)->frame;
}

struct TraceFlags* trace_flags_of(Object frame_object) {
  return g_python.minor == 10 ? &((struct Frame310*)frame_object)->flags
                              : &((struct FrameObject311*)frame_object)->flags;
}

static uint8_t* instructions_of(Object code) {
  return (uint8_t*)code + (size_t)*word(*word(code, kType), kBasicSize);
}

size_t offset_of(Object frame_object) {
  if (g_python.minor == 10) return 2 * (size_t)((struct Frame310*)frame_object)->instruction;
  const struct Frame311* frame = frame_in(frame_object);
  return (size_t)(frame->instruction - instructions_of(frame->code));
}

int line_of(Object frame_object) { return g_python.PyFrame_GetLineNumber(frame_object); }

bool is_in_generator(void* frame) {
  return g_python.minor == 10 || ((struct Frame311*)frame)->is_in_generator;
}

// A specialised `x[i]` runs __getitem__ without asking the evaluator of frames.
void keep_subscripts_plain(Object code, const uint8_t* plain, size_t size) {
  enum { kSubscript = 25, kWarmUp = 52 };
  uint8_t* running = instructions_of(code);
  for (size_t at = 0; g_python.minor == 11 && at < size; at += 2) {
    if (plain[at] != kSubscript) continue;
    running[at] = kSubscript;
    memset((char*)code + kWarmUp, 0, sizeof(short));
  }
}

Object attributes_of(Object object) {
  if ((flags_of(object) & kIsType) != 0) return *word(object, kDict);
  if (g_python.minor == 11 && (flags_of(object) & kHasManagedDict) != 0)
    return *word(object, kManagedDict);
  Object* place = g_python._PyObject_GetDictPtr(object);
  return place != NULL ? *place : NULL;
}

uint64_t version_of(Object dict) { return (uintptr_t)*word(dict, kVersion); }
bool is_dict(Object object) { return (flags_of(object) & kIsDict) != 0; }
void** freeing_slot(Object type) { return word(type, kFree); }
void** init_slot(Object type) { return word(type, kInit); }
Object base_of(Object type) { return *word(type, kBase); }

static Object variable_names(Object code) {
  return g_python.PyObject_GetAttrString(code, "co_varnames");
}

// -1 if the code has no such name in that tuple.
static intptr_t place_in(Object code, const char* tuple, Object name, intptr_t* count) {
  Object names = g_python.PyObject_GetAttrString(code, tuple);
  const bool has = names != NULL && g_python.PySequence_Contains(names, name) == 1;
  const intptr_t place = has ? g_python.PySequence_Index(names, name) : -1;
  *count = has ? g_python.PyObject_Size(names) : 0;
  g_python.Py_DecRef(names);
  return place;
}

// An argument that an inner function uses is in a cell, which 3.10 keeps after the variables.
static Object variable(Object frame_object, Object name) {
  const struct Frame frame = frame_of(frame_in(frame_object));
  intptr_t count = 0;
  const intptr_t cell = place_in(frame.code, "co_cellvars", name, &count);
  const intptr_t place = place_in(frame.code, "co_varnames", name, &count);
  if (place < 0) return NULL;
  Object value = frame.variables[cell >= 0 && g_python.minor == 10 ? count + cell : place];
  if (cell >= 0 && value != NULL) return g_python.PyCell_Get(value);
  g_python.Py_IncRef(value);
  return value;
}

static Object arguments_of(Object error) { return g_python.PyObject_GetAttrString(error, "args"); }

// Its three parts, which only restore_error() reads.
static Object take_error(void) {
  Object* parts = g_python.PyErr_Occurred() != NULL ? g_python.PyMem_Calloc(3, sizeof parts) : NULL;
  if (parts != NULL) g_python.PyErr_Fetch(&parts[0], &parts[1], &parts[2]);
  return (Object)parts;
}

static void restore_error(Object taken) {
  Object* parts = (Object*)taken;
  g_python.PyErr_Clear();
  if (parts != NULL) g_python.PyErr_Restore(parts[0], parts[1], parts[2]);
  g_python.PyMem_Free(parts);
}

void stand_in_for_frames(void) {
  g_python.PyException_GetArgs = arguments_of;
  g_python.PyFrame_GetVar = variable;
  g_python.PyCode_GetVarnames = variable_names;
  g_python.PyErr_GetRaisedException = take_error;
  g_python.PyErr_SetRaisedException = restore_error;
}
