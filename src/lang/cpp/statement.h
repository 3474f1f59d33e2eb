// finds where a C++ declaration ends, and its landmarks.
#pragma once

#include <optional>
#include <span>

#include "lang/cpp/tokens.h"

namespace whittle::lang::cpp {

// Positions are indexes of tokens.
struct Statement {
  size_t begin = 0;
  size_t start = 0;  // after its `template <...>` headers
  size_t end = 0;
  std::optional<size_t> body;        // a function's `{`
  std::optional<size_t> class_key;   // `struct`, `class`, `union` or `enum`
  std::optional<size_t> class_body;  // its `{`
  std::optional<size_t> name;        // the word before the parameters; `operator` for an operator
  std::optional<size_t> parameters;
  std::vector<size_t> declarators;  // words that may be the names being declared
  bool murky = false;               // macros or #else branches leave its shape in doubt
  bool bare_macro = false;          // NAME(...) with no semicolon
};

// Reads the statement at `begin`, which ends at `limit` at the latest. `owner` is its class.
Statement scan_statement(std::span<const Token> code, size_t begin, size_t limit,
                         std::string_view owner);

}  // namespace whittle::lang::cpp
