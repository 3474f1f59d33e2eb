// Tells a compile, a link and a plain copy from other reads. What these read ends up in a binary,
// where a map can follow it; what anything else reads may end up anywhere.
//
// Say a build runs `g++ -c add.cpp -o add.o`. One source, -c and an object make that a compile,
// whose id is a hash of add.o's path. The files are really opened by g++'s child cc1plus, which
// inherits the id in WHITTLE_TOOL. So its read of add.h is recorded as "this compile read add.h".
#pragma once

#include <stdbool.h>

#define WHITTLE_TOOL_VARIABLE "WHITTLE_TOOL"

// Of a process that starts a compile or a link, and otherwise all null. A link has no source.
struct Tool {
  const char* id;
  const char* output;
  const char* source;
};
struct Tool tools_start(int argc, char** argv, char** environment);
// True for ptxas, which looks at a kernel's source only to fill its table of lines.
bool only_dates_sources(void);
// True for a linter or a type checker: one of the config's `checkers`.
bool only_checks(int argc, char** argv);
// What a record of `kind` means in this process. Sets `tool` if the result takes an id.
char kind_for_tool(char kind, const char* path, const char** tool);
// The variable that makes a child a part of this process's compile or link; null if it is none.
char* tool_entry(void);
// What this process is to a file that it writes, as kRecordMade has it.
const char* kind_of_writer(void);
