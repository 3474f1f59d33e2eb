#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace whittle::test {

// Feeds any bytes to a parser and to what uses its result. A refusal is swallowed. Any other
// exception is a finding, and so is a result that breaks one of the parser's laws.
using FuzzTarget = std::function<void(std::string_view)>;

const std::map<std::string, FuzzTarget>& fuzz_targets();
// False if the bytes were refused.
bool fuzz(const FuzzTarget& target, std::string_view bytes);

}  // namespace whittle::test
