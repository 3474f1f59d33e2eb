// Finds the state that a test leaves in dictionaries that outlive it, and the work that made it.
//
// A write belongs to the innermost function of the project that returns a value, as a cache does,
// and was not given what is stored. All that is used inside that function's calls gets its bit. A
// write with no such function around it may hold anything that the test did.
#pragma once

#include "library/python/api.h"
#include "library/python/codes.h"

// A watched function starts. Its slot is about to be used.
void state_entering(struct WatchedCode* code);
// These are called from Python.
Object state_start(Object self, Object arguments);
Object state_watch(Object self, Object arguments);
Object state_next_write(Object self, Object arguments);
Object state_end_round(Object self, Object arguments);
