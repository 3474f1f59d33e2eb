#pragma once

#include <gtest/gtest.h>

#include "base/files.h"
#include "support/recorded.h"
#include "support/tools.h"

namespace whittle::test {

// Python 3.10 or later, with pytest, pytest-xdist, coverage.py, pip and setuptools, and a space
// after it. WHITTLE_TEST_PYTHON names another than the one with the newest pytest.
inline std::string test_python() {
  const std::string chosen = environment("WHITTLE_TEST_PYTHON");
  return tool(chosen.empty() ? "python/bin/python3" : chosen) + " ";
}

class PythonTest : public testing::Test {
 protected:
  std::string python = test_python();
};

}  // namespace whittle::test
