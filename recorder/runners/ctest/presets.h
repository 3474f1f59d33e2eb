#pragma once

#include <optional>
#include <string>

namespace whittle::recorder {

// The JUnit report that a test preset of the working folder asks for, from the build folder; "" if
// it asks for none. None if that cannot be told.
std::optional<std::string> report_of_preset(const std::string& name);

}  // namespace whittle::recorder
