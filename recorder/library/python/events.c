#include "library/python/events.h"

#include <string.h>
#include <sys/resource.h>

#include "format.h"
#include "library/base/table.h"
#include "library/patch/symbols.h"
#include "library/python/codes.h"
#include "library/python/frames.h"
#include "library/python/sites.h"
#include "library/python/writes.h"

// In the order of whittle_tracer.py's EVENTS.
enum Event { kOnStart, kOnReturn, kOnRaise, kOnCall, kOnLine, kEventCount };
enum { kTraceCall = 0, kTraceLine = 2, kTraceReturn = 3, kTraceOpcode = 7 };
enum { kCallIsOff = 4, kLineIsOff = 8 };  // beside the kinds of site
enum { kJobsFlag = 1, kOurFlag = 2 };     // in a frame's TraceFlags
enum { kSuspends = 0x20 | 0x80 | 0x200, kMostSitesByLine = 64, kStackPerCall = 1024 };

// Python keeps this with the code, and frees it.
struct CodeNotes {
  Object bytecode;
  const uint8_t* instructions;
  size_t size;
  unsigned generation;  // in which its events were last switched on
  unsigned watched;     // a bit for each Event
  bool starts;          // kOnStart is not switched off
  bool is_known;        // its callback no longer needs the frame on the stack
  bool suspends;
  bool is_setter;
  size_t calls;  // the sites that are not switched off
  // A bit for each line that has such sites, by its number's lowest bits.
  uint64_t call_lines;
  uint64_t store_lines;
  uint8_t sites[];  // for each instruction
};

struct JobsTrace {
  uintptr_t thread;
  TraceFunction function;
};

static struct link_map* g_interpreter;
static struct Table g_jobs_traces = {NULL, sizeof(struct JobsTrace), 1 << 16};
static Object g_callbacks[kEventCount];
static Object g_disable;
static Object g_missing;
static Object g_on_loss;  // null unless events are being given
static intptr_t g_notes_index;
static unsigned g_generation = 1;
static size_t g_stack_size;
static int (*g_real_init)(Object, Object, Object);

void events_found(struct link_map* interpreter) { g_interpreter = interpreter; }

// No event comes while a callback runs. Null if it raised, and otherwise only to be compared.
static Object call_back(void* state, Object callback, Object const* arguments, size_t count) {
  const struct Thread thread = thread_of(state);
  Object pending = g_python.PyErr_GetRaisedException();
  const uint8_t use_tracing = *thread.hooks->use_tracing;
  *thread.hooks->use_tracing = 0;
  ++*thread.in_hook;
  Object answer = g_python.PyObject_VectorcallDict(callback, arguments, count, NULL);
  --*thread.in_hook;
  *thread.hooks->use_tracing = use_tracing;
  g_python.Py_DecRef(answer);
  if (answer != NULL) g_python.PyErr_SetRaisedException(pending);
  return answer;
}

static Object give(void* state, enum Event event, Object code, size_t number, Object first,
                   Object second) {
  if (g_callbacks[event] == NULL) return g_python.none;
  Object const arguments[] = {code, g_python.PyLong_FromSize_t(number), first, second};
  if (arguments[1] == NULL) return NULL;
  Object answer =
      call_back(state, g_callbacks[event], arguments, 2 + (first != NULL) + (second != NULL));
  g_python.Py_DecRef(arguments[1]);
  return answer;
}

static Object evaluate(void* state, void* frame, int throwing);

// The job goes on as if unwatched, and Python's part says so in the recording.
static void stop(void* state) {
  Object on_loss = g_on_loss;
  if (on_loss == NULL) return;
  g_on_loss = NULL;
  void* interpreter = g_python.PyInterpreterState_Get();
  if (g_python._PyInterpreterState_GetEvalFrameFunc(interpreter) == evaluate)
    g_python._PyInterpreterState_SetEvalFrameFunc(interpreter, g_python._PyEval_EvalFrameDefault);
  Object pending = g_python.PyErr_GetRaisedException();
  call_back(state, on_loss, NULL, 0);
  g_python.PyErr_SetRaisedException(pending);
}

static void free_notes(void* notes) {
  if (notes != NULL) g_python.Py_DecRef(((struct CodeNotes*)notes)->bytecode);
  g_python.PyMem_Free(notes);
}

static struct CodeNotes* new_notes(Object code) {
  Object bytecode = g_python.PyObject_GetAttrString(code, "co_code");
  const size_t size = bytecode != NULL ? (size_t)g_python.PyObject_Size(bytecode) : 0;
  struct CodeNotes* notes = size > 0 ? g_python.PyMem_Calloc(1, sizeof *notes + size / 2) : NULL;
  if (notes == NULL || g_python._PyCode_SetExtra(code, g_notes_index, notes) != 0) return NULL;
  notes->bytecode = bytecode;
  notes->instructions = (const uint8_t*)g_python.PyBytes_AsString(bytecode);
  notes->size = size;
  notes->is_setter = writes_is_setter(code);
  Object flags = g_python.PyObject_GetAttrString(code, "co_flags");
  notes->suspends = flags != NULL && (g_python.PyObject_Hash(flags) & kSuspends) != 0;
  g_python.Py_DecRef(flags);
  keep_subscripts_plain(code, notes->instructions, size);
  return notes;
}

static uint64_t bit_of_line(int line) { return line < 0 ? UINT64_MAX : (uint64_t)1 << (line & 63); }

static void switch_on(Object code, struct CodeNotes* notes) {
  const bool calls_store = mentions_storing_function(code);
  size_t count = 0;
  notes->generation = g_generation;
  notes->starts = true;
  notes->is_known = false;
  notes->calls = 0;
  for (size_t at = 0; at < notes->size; at += 2) {
    const int kind = kind_of_site(instruction_at(notes->instructions, at).opcode, calls_store);
    notes->sites[at / 2] = (uint8_t)kind;
    if (kind == 0) continue;
    const uint64_t bit =
        bit_of_line(++count > kMostSitesByLine ? -1 : g_python.PyCode_Addr2Line(code, (int)at));
    notes->calls += (kind & kSiteCalls) != 0;
    notes->call_lines |= (kind & kSiteCalls) != 0 ? bit : 0;
    notes->store_lines |= (kind & kSiteStores) != 0 ? bit : 0;
  }
}

// Null if there is no memory.
static struct CodeNotes* notes_of(Object code) {
  struct CodeNotes* notes = NULL;
  g_python._PyCode_GetExtra(code, g_notes_index, (void**)&notes);
  if (notes != NULL && notes->generation == g_generation) return notes;
  Object pending = g_python.PyErr_GetRaisedException();
  if (notes == NULL) notes = new_notes(code);
  if (notes != NULL) switch_on(code, notes);
  g_python.PyErr_SetRaisedException(pending);
  return notes;
}

static bool watches(const struct CodeNotes* notes, enum Event event) {
  return (notes->watched & 1U << event) != 0 && (event != kOnCall || notes->calls > 0);
}

static bool stores_count(const struct CodeNotes* notes, Object code, void* caller) {
  return notes->store_lines != 0 &&
         writes_may_count(code, notes->is_setter, caller != NULL ? frame_of(caller).code : NULL);
}

static bool needs_trace(const struct CodeNotes* notes, Object code, void* caller) {
  return watches(notes, kOnCall) || watches(notes, kOnLine) || stores_count(notes, code, caller);
}

static int trace(Object own, Object frame_object, int event, Object argument);

// The job's object stays in its place, so sys.gettrace() tells what it did.
static void set_trace(void* state, bool on) {
  struct Hooks* hooks = thread_of(state).hooks;
  if (on == (hooks->trace == trace)) return;
  struct JobsTrace* jobs = table_row(&g_jobs_traces, (uintptr_t)state, true);
  if (jobs == NULL) {
    stop(state);
    return;
  }
  if (on) jobs->function = hooks->trace;
  hooks->trace = on ? trace : jobs->function;
  if (*thread_of(state).in_hook != 0) return;  // Python sets the flag when the hook ends
  const bool any = hooks->trace != NULL || hooks->profile != NULL;
  *hooks->use_tracing = !any ? 0 : g_python.minor == 11 ? UINT8_MAX : 1;
}

static bool give_start(void* state, Object code, struct CodeNotes* notes) {
  Object answer = give(state, kOnStart, code, 0, NULL, NULL);
  const struct WatchedCode* watched = watched_code(code);
  // What is done when a library's function starts may read its arguments.
  notes->is_known =
      answer == g_disable ||
      (watched != NULL && (watched->flags & (kCodeIsOwn | kCodeTellsMore)) != kCodeTellsMore);
  notes->starts = answer != g_disable;
  return answer != NULL;
}

static bool at_instruction(void* state, Object frame_object, struct CodeNotes* notes) {
  const size_t offset = offset_of(frame_object);
  uint8_t* site = &notes->sites[offset / 2];
  if ((*site & (kSiteCalls | kSiteStores)) == 0) return true;
  const struct Frame frame = frame_of(frame_in(frame_object));
  const struct Instruction instruction = instruction_at(notes->instructions, offset);
  if ((*site & (kSiteCalls | kCallIsOff)) == kSiteCalls && watches(notes, kOnCall)) {
    const struct Call call = call_at(&frame, instruction);
    Object answer = give(state, kOnCall, frame.code, instruction.offset, call.function,
                         call.arguments[0] != NULL ? call.arguments[0] : g_missing);
    if (answer == NULL) return false;
    if (answer == g_disable && (*site & kCallIsOff) == 0) --notes->calls;
    if (answer == g_disable) *site |= kCallIsOff;
  }
  if ((*site & kSiteStores) != 0) announce_store(&frame, instruction);
  return true;
}

static bool at_line(void* state, Object frame_object, struct CodeNotes* notes, Object code) {
  uint8_t* site = &notes->sites[offset_of(frame_object) / 2];
  if (!watches(notes, kOnLine) || (*site & kLineIsOff) != 0) return true;
  Object answer = give(state, kOnLine, code, (size_t)line_of(frame_object), NULL, NULL);
  if (answer == g_disable) *site |= kLineIsOff;
  return answer != NULL;
}

static int pass_on(void* state, Object own, Object frame_object, int event, Object argument) {
  const struct TraceFlags* flags = trace_flags_of(frame_object);
  const int wish = event == kTraceLine ? flags->lines : event == kTraceOpcode ? flags->opcodes : 1;
  if ((wish & kJobsFlag) == 0) return 0;
  const struct JobsTrace* jobs = table_row(&g_jobs_traces, (uintptr_t)state, false);
  const int result =
      jobs->function != NULL ? jobs->function(own, frame_object, event, argument) : 0;
  set_trace(state, true);  // coverage.py's sets itself anew
  return result;
}

static int trace(Object own, Object frame_object, int event, Object argument) {
  void* state = g_python.PyThreadState_Get();
  if (pass_on(state, own, frame_object, event, argument) != 0) return -1;
  const struct Frame frame = frame_of(frame_in(frame_object));
  struct CodeNotes* notes = g_on_loss != NULL ? notes_of(frame.code) : NULL;
  struct TraceFlags* flags = trace_flags_of(frame_object);
  if (notes == NULL || event == kTraceReturn) {
    flags->opcodes &= kJobsFlag;
  } else if (event == kTraceOpcode) {
    return at_instruction(state, frame_object, notes) ? 0 : -1;
  } else if (event == kTraceLine) {
    if (!at_line(state, frame_object, notes, frame.code)) return -1;
    const uint64_t lines = notes->store_lines | (watches(notes, kOnCall) ? notes->call_lines : 0);
    const bool has_sites = (lines & bit_of_line(line_of(frame_object))) != 0;
    flags->opcodes = (flags->opcodes & kJobsFlag) | (has_sites ? kOurFlag : 0);
  } else if (event == kTraceCall) {
    if (!notes->is_known && !give_start(state, frame.code, notes)) return -1;
    const bool needed = needs_trace(notes, frame.code, frame.caller);
    if (needed) flags->opcodes |= kOurFlag;  // a generator goes on in the middle of a line
    if (needed && flags->lines == 0) flags->lines = kOurFlag;
    set_trace(state, needed);
  }
  return 0;
}

// 3.11 would use no C stack for a call from Python to Python, and a job may count on that.
static bool nears_end_of_stack(int depth) {
  if (g_python.minor != 11 || depth < 64) return false;
  const size_t chosen = g_python.PyThread_get_stacksize();
  const size_t size = chosen != 0 && chosen < g_stack_size ? chosen : g_stack_size;
  return (size_t)depth * kStackPerCall > size;
}

static Object evaluate(void* state, void* frame, int throwing) {
  const struct Thread thread = thread_of(state);
  if (g_on_loss == NULL || *thread.in_hook != 0)
    return g_python._PyEval_EvalFrameDefault(state, frame, throwing);
  Object code = frame_of(frame).code;
  struct CodeNotes* notes = notes_of(code);
  if (notes == NULL || nears_end_of_stack(thread.depth)) stop(state);
  if (g_on_loss == NULL || (notes->suspends && !is_in_generator(frame)))
    return g_python._PyEval_EvalFrameDefault(state, frame, throwing);
  if (notes->is_known && notes->starts && !give_start(state, code, notes)) {
    if (!notes->suspends) return NULL;
    throwing = 1;
  }
  // Any other start is given by trace(), once the frame is on the stack.
  const bool traced = !notes->is_known || needs_trace(notes, code, thread.frame);
  const bool caller_is_traced = thread.hooks->trace == trace;
  set_trace(state, traced);
  Object result = g_python._PyEval_EvalFrameDefault(state, frame, throwing);
  const bool displaced =
      traced && thread.hooks->trace != trace && needs_trace(notes, code, thread.frame);
  if (displaced || g_python._PyInterpreterState_GetEvalFrameFunc(thread.interpreter) ==
                       g_python._PyEval_EvalFrameDefault)
    stop(state);
  set_trace(state, caller_is_traced);
  if (result != NULL && watches(notes, kOnReturn) &&
      give(state, kOnReturn, code, 0, result, NULL) == NULL) {
    g_python.Py_DecRef(result);
    return NULL;
  }
  return result;
}

static int take_place_back(void* unused) {
  (void)unused;
  set_trace(g_python.PyThreadState_Get(), true);
  return 0;
}

// Python runs a pending call right after the present one, though only on the main thread.
void events_displaced(void) {
  if (g_on_loss == NULL) return;
  const struct Thread thread = thread_of(g_python.PyThreadState_Get());
  if (thread.hooks->trace == trace && *thread.in_hook == 1)
    g_python.Py_AddPendingCall(take_place_back, NULL);
}

// Only a traced frame shows its exceptions, but each that is caught is first made here.
static int init_type_error(Object error, Object arguments, Object named) {
  const int result = g_real_init(error, arguments, named);
  void* state = g_python.PyThreadState_Get();
  const struct Thread thread = thread_of(state);
  if (result != 0 || g_on_loss == NULL || *thread.in_hook != 0 || thread.frame == NULL)
    return result;
  if (give(state, kOnRaise, frame_of(thread.frame).code, 0, error, NULL) == NULL)
    g_python.PyErr_Clear();
  return 0;
}

// Another evaluator, such as torch.compile's or a debugger's, ends by calling the default one.
static void* in_place_of_default(const char* name, void* real, struct link_map* object) {
  (void)real;
  (void)object;
  return strcmp(name, "_PyEval_EvalFrameDefault") == 0 ? (void*)evaluate : NULL;
}

Object events_start(Object self, Object arguments) {
  (void)self;
  Object on_loss = NULL;
  Object type_error = NULL;
  if (!g_python.PyArg_ParseTuple(arguments, "OOOO", &g_disable, &g_missing, &on_loss, &type_error))
    return NULL;
  void* interpreter = g_python.PyInterpreterState_Get();
  const bool is_free = g_python._PyInterpreterState_GetEvalFrameFunc(interpreter) ==
                       g_python._PyEval_EvalFrameDefault;
  g_notes_index = is_free ? g_python._PyEval_RequestCodeExtraIndex(free_notes) : -1;
  if (g_notes_index < 0) return g_python.Py_BuildValue("i", 0);
  struct rlimit limit = {0};
  getrlimit(RLIMIT_STACK, &limit);
  g_stack_size = limit.rlim_cur == RLIM_INFINITY ? 2 << 20 : limit.rlim_cur;  // as glibc's threads
  g_python.Py_IncRef(g_on_loss = on_loss);
  g_real_init = *init_slot(type_error);
  *init_slot(type_error) = init_type_error;
  redirect_symbols(g_interpreter, in_place_of_default);
  g_python._PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate);
  return g_python.Py_BuildValue("i", 1);
}

Object events_hand_over(Object self, Object arguments) {
  (void)self;
  unsigned event = 0;
  Object callback = NULL;
  if (!g_python.PyArg_ParseTuple(arguments, "IO", &event, &callback)) return NULL;
  if (event < kEventCount) g_python.Py_IncRef(g_callbacks[event] = callback);
  return g_python.none;
}

Object events_watch(Object self, Object arguments) {
  (void)self;
  Object code = NULL;
  unsigned events = 0;
  if (!g_python.PyArg_ParseTuple(arguments, "OI", &code, &events)) return NULL;
  struct CodeNotes* notes = notes_of(code);
  if (notes != NULL) notes->watched |= events;
  return g_python.none;
}

Object events_restart(Object self, Object arguments) {
  (void)self;
  (void)arguments;
  ++g_generation;
  return g_python.none;
}
