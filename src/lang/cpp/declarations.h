// tells what a C++ declaration without a body declares.
#pragma once

#include "lang/cpp/outline.h"
#include "lang/cpp/statement.h"

namespace whittle::lang::cpp {

class Declarations {
 public:
  using Range = std::pair<size_t, size_t>;

  explicit Declarations(std::span<const Token> code) : code_(code) {}

  // Gives an Opaque entity its role, names and linkage, if its shape is familiar.
  Entity classify(const Statement& s, Entity entity) const;

  bool holds(Range range, std::string_view words) const;
  // False for `MACRO(a, b) { ... }`, which has no return type.
  bool has_signature(const Statement& s, std::string_view owner) const;
  bool is_plain_type(Range range) const;
  // True if a variable's initialiser may call something or change something.
  bool may_run_code(const Statement& s) const;

 private:
  // `T name(a);` may declare a function or construct an object.
  bool is_prototype(const Statement& s) const;
  bool is_constant(const Statement& s) const;
  void note_linkage(const Statement& s, Entity& entity) const;

  std::span<const Token> code_;
};

}  // namespace whittle::lang::cpp
