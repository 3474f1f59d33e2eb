// The calls and the stores in the bytecode of CPython 3.10 and 3.11, and what each is about to do.
//
// Before `PRICES[name] = 3` runs, the frame's stack ends with 3, the dictionary and the name. That
// is all that a watcher of the dictionary would be told on 3.12, so writes.c is told the same.
#pragma once

#include <stdbool.h>

#include "library/python/frames.h"

enum { kSiteCalls = 1, kSiteStores = 2 };

struct Instruction {
  uint8_t opcode;
  uint32_t argument;
  size_t offset;  // past its prefixes; for a call in 3.11, that of the CALL after it
};

struct Call {
  Object function;
  Object arguments[3];  // the first ones, with a method's object before them; null if absent
};

struct Instruction instruction_at(const uint8_t* bytecode, size_t offset);
// Which of kSiteCalls and kSiteStores an instruction is. A call stores only if the code mentions a
// function such as setattr.
int kind_of_site(uint8_t opcode, bool calls_store);
bool mentions_storing_function(Object code);
struct Call call_at(const struct Frame* frame, struct Instruction instruction);
void announce_store(const struct Frame* frame, struct Instruction instruction);
