#pragma once

#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {

// WHITTLE_TEST_PYTHON, or python3, if it is 3.12 or later and has pytest, coverage.py, pip and
// setuptools.
class PythonTest : public testing::Test {
 protected:
  void SetUp() override {
    const Result found =
        run({"sh", "-c",
             "${WHITTLE_TEST_PYTHON:-python3} -c 'import sys, pytest, coverage, pip, setuptools; "
             "sys.monitoring; print(sys.executable)'"});
    if (found.status != 0)
      GTEST_SKIP() << "needs Python 3.12 with pytest, coverage.py, pip and setuptools; set "
                      "WHITTLE_TEST_PYTHON";
    python = std::string(trim(found.out)) + " ";
  }

  std::string python;
};

}  // namespace whittle::test
