#pragma once

#include <string>
#include <string_view>

namespace whittle {

// A byte that is not UTF-8 decodes to kRawByte plus its value, beyond every real character.
constexpr char32_t kRawByte = 0x110000;

// Takes one character off the front of `text`, which must not be empty.
char32_t take_char(std::string_view& text);

// Drops a byte-order mark, and converts from UTF-16 when the mark says so.
std::string decode_text(std::string_view bytes);

// Valid UTF-8: each byte that is not becomes `\xNN`.
std::string valid_utf8(std::string_view text);

// One line of valid UTF-8 that no terminal or CI runner takes for a command.
std::string printable(std::string_view text);

// At most `limit` bytes, cut between characters, ending in "..." if cut.
std::string shorten(std::string_view text, size_t limit);

}  // namespace whittle
