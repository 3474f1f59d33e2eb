#pragma once

#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {

// WHITTLE_TEST_PYTHON, or python3, with a space after it. "" unless it is 3.12 or later and has
// the packages that kNeedsPython names.
inline std::string test_python() {
  const Result found =
      run({"sh", "-c",
           "${WHITTLE_TEST_PYTHON:-python3} -c 'import sys, importlib.util as u; sys.monitoring; "
           "[u.find_spec(n).name for n in sys.argv[1:]]; print(sys.executable)' pytest xdist "
           "coverage pip setuptools"});
  return found.status == 0 ? std::string(trim(found.out)) + " " : "";
}

constexpr const char* kNeedsPython =
    "needs Python 3.12 with pytest, pytest-xdist, coverage.py, pip and setuptools; set "
    "WHITTLE_TEST_PYTHON";

class PythonTest : public testing::Test {
 protected:
  void SetUp() override {
    if (python.empty()) GTEST_SKIP() << kNeedsPython;
  }

  std::string python = test_python();
};

}  // namespace whittle::test
