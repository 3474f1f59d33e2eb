// Gives CPython 3.10 and 3.11 the events of sys.monitoring.
//
// A trace function would slow all code, miss the threads that C starts, and compete with
// coverage.py. So the interpreter's evaluator of frames is replaced, which sees each start and end.
// `total()` needs no more, and runs as it did. `lookup()` mentions getattr, so its calls are
// watched: a trace function goes before the job's own for as long as that frame is the innermost.
#pragma once

#include <link.h>

#include "library/python/api.h"

void events_found(struct link_map* interpreter);

// These are called from Python. whittle_tracer.py says what they take and give.
Object events_start(Object self, Object arguments);
Object events_hand_over(Object self, Object arguments);
Object events_watch(Object self, Object arguments);
Object events_restart(Object self, Object arguments);
// The job is about to set a trace function, which takes the place of ours.
void events_displaced(void);
