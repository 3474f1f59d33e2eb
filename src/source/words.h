#pragma once

#include <algorithm>
#include <string_view>

#include "base/text.h"

namespace whittle::source {

// True if `word` is one of the space-separated `words`.
inline bool is_one_of(std::string_view word, std::string_view words) {
  for (size_t at = words.find(word); at != std::string_view::npos && !word.empty();
       at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

// In capitals, as macros are by custom.
inline bool looks_like_macro(std::string_view word) {
  return word.size() > 1 &&
         std::none_of(word.begin(), word.end(), [](char c) { return c >= 'a' && c <= 'z'; });
}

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

}  // namespace whittle::source
