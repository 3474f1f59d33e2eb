// Python's tokens.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace whittle::lang::python {

// The first eight bytes of a text as one number, so that keywords and operators compare quickly.
constexpr uint64_t tag(std::string_view text) {
  uint64_t packed = 0;
  for (size_t i = 0; i < text.size() && i < 8; ++i)
    packed |= uint64_t{static_cast<unsigned char>(text[i])} << (8 * i);
  return packed;
}

struct Tag {
  consteval Tag(const char* text) : value(tag(text)) {}  // NOLINT(google-explicit-constructor)
  uint64_t value;
};

struct Token {
  // Each field of an f-string follows its String, from a Field to a FieldEnd.
  enum class Kind : uint8_t {
    Name,
    Keyword,
    Operator,
    Number,
    String,
    Field,
    FieldEnd,
    Newline,
    Indent,
    Dedent,
    End
  };

  std::string_view text;
  uint64_t tag = 0;  // of a keyword, an operator, or a name of up to eight bytes
  int line = 0;
  Kind kind = Kind::End;
  bool bytes = false;

  bool is(Tag other) const { return tag == other.value; }
  bool is(Kind other) const { return kind == other; }
};

struct Tokens {
  std::vector<Token> code;
  std::vector<uint64_t> doubts;  // see Outline::doubts
};

// Splits Python 3.12, less its comments. Throws Error for what Python refuses.
Tokens tokenize(std::string_view text);

[[noreturn]] void fail(int line, std::string_view cause);

}  // namespace whittle::lang::python
