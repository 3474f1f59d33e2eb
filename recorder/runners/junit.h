#pragma once

#include <string>
#include <vector>

namespace whittle::recorder {

// A `<testcase>`. Each runner has attributes of its own for the outcome.
struct JunitCase {
  std::string classname;
  std::string name;
  std::string status;
  std::string result;
  double seconds = 0;
  bool failed = false;  // it holds a `<failure>`
};

// None at all if the report is cut short or malformed, since the rest may have held a failure.
std::vector<JunitCase> read_junit(const std::string& xml);

}  // namespace whittle::recorder
