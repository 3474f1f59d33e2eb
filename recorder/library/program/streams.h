// Where a process's output goes. What only reaches the job's log can fail nothing, but what another
// of its programs reads may: `pytest | grep -q "12 passed"` fails once a test is left out.
#pragma once

#include <stdbool.h>

void streams_start(int argc, char** argv);
// False if this process prints straight to the job's log.
bool output_is_taken(void);
// Logs a record whose first part is this process's id. `text` need not be new.
void log_for_process(char kind, int process, const char* text);
