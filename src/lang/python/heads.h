// What the expressions of a Python statement mention, and whether
// evaluating them could fail or do anything.
#pragma once

#include "lang/python/expressions.h"
#include "lang/python/outline.h"

namespace whittle::lang::python {

using Code = std::span<const Token>;

// `docstrings` are the attributes that the file copies a docstring to.
void add_mentions(Code code, Range range, const Names& docstrings, std::vector<Mention>& out);
Names docstring_attributes(Code code);

// These add the look-ups that they depend on to `terms`.
bool is_inert_value(Code code, Range range, std::vector<uint64_t>& terms);
bool is_inert_annotation(Code code, Range range, std::vector<uint64_t>& terms);
bool is_inert_decorator(Code code, Range range, std::vector<uint64_t>& terms);

inline bool opens(const Token& token) { return token.is("(") || token.is("[") || token.is("{"); }
inline bool closes(const Token& token) { return token.is(")") || token.is("]") || token.is("}"); }

// The end of the dotted name that starts at `at`.
size_t after_dotted(Code code, size_t at);
// The parts of that name.
Names dotted_at(Code code, size_t at);

// The text of a string that has no prefix and no escape; "" for any other token.
std::string_view plain_string(const Token& token);

}  // namespace whittle::lang::python
