// What the C API of CPython 3.10 and 3.11 does not give, read from their structs. Neither version
// changes any more, and whittle_tracer.py tries the reading once before it is trusted.
#pragma once

#include <stdbool.h>

#include "library/python/api.h"

typedef int (*TraceFunction)(Object own, Object frame, int event, Object argument);

// These are the tails of a thread's state and of a frame object, which both versions have alike.
struct Hooks {
  uint8_t* use_tracing;
  TraceFunction profile;
  TraceFunction trace;
  Object profile_object;
  Object trace_object;
};
struct TraceFlags {
  uint8_t lines;
  uint8_t opcodes;
};

struct Thread {
  void* interpreter;
  struct Hooks* hooks;
  int* in_hook;  // above 0 while a trace function or an audit hook runs
  int depth;     // of Python's calls
  void* frame;   // the innermost; null if there is none
};

// A `frame` is what the interpreter evaluates, which in 3.11 is no object.
struct Frame {
  Object code;
  Object globals;
  Object locals;
  Object* variables;
  Object* top;  // past the last value on its stack, while it is traced
  void* caller;
};

struct Thread thread_of(void* state);
struct Frame frame_of(void* frame);
void* frame_in(Object frame_object);
struct TraceFlags* trace_flags_of(Object frame_object);
// Of the instruction that is about to run, in bytes.
size_t offset_of(Object frame_object);
int line_of(Object frame_object);
// In 3.11, the call of a generator's function runs a frame that only makes the generator.
bool is_in_generator(void* frame);
// Keeps 3.11 from specialising the code. `plain` is its co_code.
void keep_subscripts_plain(Object code, const uint8_t* plain, size_t size);

// Where an object's attributes are; null if it has no dictionary yet.
Object attributes_of(Object object);
uint64_t version_of(Object dict);
bool is_dict(Object object);
// The places of a type's tp_dealloc and tp_init.
void** freeing_slot(Object type);
void** init_slot(Object type);
Object base_of(Object type);

// Fills in those of 3.12's functions in g_python that concern frames and exceptions.
void stand_in_for_frames(void);
