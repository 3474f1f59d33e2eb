#pragma once

#include <string_view>

namespace whittle::lang::python {

// True for a module of Python's own library whose import changes nothing for other code.
bool is_standard(std::string_view module);

}  // namespace whittle::lang::python
