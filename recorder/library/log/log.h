// Appends to the job's live log, which log_layout.h describes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "log_layout.h"

// Null in a process that is not recorded.
extern struct WhittleLog* g_log;
extern char g_folder[];

bool log_open(const char* folder);
// Writes a record whether or not it is new, and for no scope. `first` may be null.
void log_write(char kind, const char* first, const char* second);
// Whether any process of the job has remembered this hash.
bool log_has(uint64_t hash, bool remember);
// True only for the job's first call with these two texts.
bool log_first_time(const char* a, const char* b);
// True if a program that this process starts can open the log too.
bool log_within_reach(void);
