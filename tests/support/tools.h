#pragma once

#include <gtest/gtest.h>

#include "support/sandbox.h"

// Skips the test, visibly, on a machine that lacks the program.
#define NEEDS(program)                                                       \
  if (whittle::test::run({"sh", "-c", "command -v " program}).status != 0) { \
    GTEST_SKIP() << "needs " program;                                        \
  }
