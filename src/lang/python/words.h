#pragma once

#include <string_view>

#include "base/text.h"

namespace whittle::lang::python {

// Stand-ins for a mention, by code that can reach a name without spelling it. The next mention is
// of the object that it looks into.
constexpr std::string_view kReadsDocstrings = "(docstrings)";
constexpr std::string_view kReadsSignatures = "(signatures)";
constexpr std::string_view kReflects = "(anything)";
constexpr std::string_view kReadsDictOfName = "(__dict__)";

// The term that says of a name that it is a type, as `name | None` needs.
inline uint64_t united_term(std::string_view name) { return stable_hash(name, '|'); }

// True for `jit`, `njit`, `vectorize` and the like, which compile a Python function.
inline bool names_compiler(std::string_view name) {
  return name.find("jit") != std::string_view::npos || name.ends_with("vectorize") ||
         is_one_of(name, "cfunc stencil");
}

// Names that Python has without an import, less the rarely used ones.
inline bool is_python_builtin(std::string_view name) {
  return is_one_of(name,
                   "ArithmeticError AssertionError AttributeError BaseException DeprecationWarning "
                   "Exception FutureWarning ImportError IndexError KeyError LookupError "
                   "NotImplemented NotImplementedError OSError RuntimeError RuntimeWarning "
                   "StopIteration TimeoutError TypeError UserWarning ValueError Warning bool "
                   "bytearray bytes classmethod complex dict float frozenset int len list max "
                   "memoryview min object print property range set slice staticmethod str sum "
                   "tuple type __file__ __name__");
}

}  // namespace whittle::lang::python
