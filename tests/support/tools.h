#pragma once

#include <string>

namespace whittle::test {

// Where scripts/tools.sh puts what Debian lacks. Its bin/ is on the PATH of all that tests run.
std::string tools_folder();

// A file in that folder, or an absolute path. If it is missing, the error says how to get it.
std::string tool(const std::string& path);

constexpr const char* kRunSetUp = "run scripts/test, which sets up all that the tests need";

}  // namespace whittle::test
