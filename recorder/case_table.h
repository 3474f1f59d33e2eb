// The file by which a supervisor tells the library of the cases in one process, and learns what
// became of them. Valid as both C and C++.
#pragma once

#include <stdint.h>

#include "log_layout.h"

// The start of the paths that belong to the nearest supervisor's run.
#define WHITTLE_RUN_VARIABLE "WHITTLE_RUN"
#define WHITTLE_CASES_SUFFIX ".cases"

enum WhittleCaseFlag {
  kCaseLeftOut = 1,
  kCaseStarted = 2,
  kCasePassed = 4,
  kCaseFailed = 8,
  kCaseLeavesState = 16,
  kCaseWritesFirst = 32,  // it changed something that no case before it had
  kCaseEndsSuite = 64,    // unless they are shuffled
  kCaseIsChecked = 128,   // its code has changed since the recording, whose writes are expected
  kCaseSurprises = 256,   // it made another
};

struct WhittleCase {
  uint64_t hash;
  uint64_t scope;
  uint64_t suite;  // a scope
  uint64_t flags;
  uint64_t microseconds;
  uint64_t digest;
};

// The cases follow it, sorted by their hashes, and then the sorted digests of the expected writes.
struct WhittleCases {
  uint64_t ambient;  // the scope of the work that serves all of them
  uint64_t count;
  char root[4096];  // of the checkout
  uint64_t forked;  // since the last case ended
  uint64_t expected;
};
