// Checks Python's statements, and finds their landmarks.
#pragma once

#include "lang/python/expressions.h"

namespace whittle::lang::python {

struct Statement {
  enum class Kind : uint8_t { Other, Expression, Assignment, Import, Clause, Function, Class };

  Kind kind = Kind::Other;
  Range head;                             // with its decorators, and without its block
  size_t end = 0;                         // of its block
  size_t children = 0;                    // how many of the statements that follow it are inside it
  std::vector<std::string_view> names{};  // that it defines or assigns
  std::vector<Range> decorators{};
  std::vector<Range> values{};  // what is assigned, the defaults, or the base classes
  std::vector<Range> annotations{};
  bool simple = true;    // no type parameters, and no target but plain names
  uint8_t suspends = 0;  // a bit for `yield`, and one for `async`
};

// In the order of the file. Of what is inside a function, only functions and classes are given.
// Throws Error if Python would not compile the file.
std::vector<Statement> read_statements(Tokens& tokens);

}  // namespace whittle::lang::python
