#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace whittle::lang::cpp {

struct Token {
  enum class Kind : uint8_t { Word, Literal, Punctuation, Directive };

  std::string_view text;  // of a directive: its name
  int line = 0;
  Kind kind = Kind::Punctuation;
  bool spaced = false;  // white space comes before it
  // In a later branch of an #if whose first branch leaves brackets open. It pairs with nothing.
  bool inert = false;
  uint32_t partner = 0;  // of a bracket: the other one; of a directive: its index in `directives`

  bool is_word() const { return kind == Kind::Word; }
  bool is(std::string_view other) const {
    return text == other && kind != Kind::Directive && !inert;
  }
};

struct Tokens {
  std::vector<Token> code;
  std::vector<std::vector<Token>> directives;  // what follows each one's name
};

// Splits C, C++, CUDA or HIP, less its comments, and pairs the brackets. Nothing is preprocessed:
// all branches of an #if are kept. Throws Error.
Tokens tokenize_cpp(std::string_view text);

}  // namespace whittle::lang::cpp
