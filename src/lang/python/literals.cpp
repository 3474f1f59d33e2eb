#include "lang/python/literals.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "base/unicode.h"

namespace whittle::lang::python {
namespace {

constexpr std::string_view kDecimal = "0123456789";
constexpr std::string_view kHex = "0123456789abcdefABCDEF";
constexpr size_t kLongestNumber = 4000;

bool is_at(std::string_view text, size_t at, std::string_view any_of) {
  return at < text.size() && any_of.find(text[at]) != std::string_view::npos;
}

// Passes digits with single underscores between them.
size_t after_digits(std::string_view text, size_t at, std::string_view digits) {
  while (is_at(text, at, digits))
    at += is_at(text, at + 1, "_") && is_at(text, at + 2, digits) ? 2 : 1;
  return at;
}

size_t after_decimal(std::string_view text) {
  const size_t whole = after_digits(text, 0, kDecimal);
  size_t at = is_at(text, whole, ".") ? after_digits(text, whole + 1, kDecimal) : whole;
  const size_t power = at + (is_at(text, at + 1, "+-") ? 2 : 1);
  if (is_at(text, at, "eE") && is_at(text, power, kDecimal))
    at = after_digits(text, power, kDecimal);
  if (is_at(text, at, "jJ")) ++at;
  return at == whole && text[0] == '0' && text.find_first_not_of("0_") < whole ? 0 : at;
}

}  // namespace

size_t number_length(std::string_view text) {
  size_t end = 0;
  if (text[0] == '0' && is_at(text, 1, "xXoObB")) {
    const auto digits = is_at(text, 1, "xX") ? kHex : is_at(text, 1, "oO") ? "01234567" : "01";
    const size_t first = is_at(text, 2, "_") ? 3 : 2;
    end = is_at(text, first, digits) ? after_digits(text, first, digits) : 0;
  } else {
    end = after_decimal(text);
  }
  return end > kLongestNumber || (end < text.size() && is_word(text[end])) ? 0 : end;
}

size_t escape_length(std::string_view text, bool bytes) {
  const auto hex = [&](size_t count) {
    return text.size() >= count + 2 &&
                   text.substr(2, count).find_first_not_of(kHex) == std::string_view::npos
               ? count + 2
               : 0;
  };
  if (is_at(text, 1, "\r")) return 3;
  if (is_at(text, 1, "\n\\'\"abfnrtv0123")) return 2;
  if (is_at(text, 1, "4567")) return is_at(text, 2, kDecimal) && is_at(text, 3, kDecimal) ? 0 : 2;
  if (is_at(text, 1, "x")) return hex(2);
  if (bytes) return 0;
  if (is_at(text, 1, "u")) return hex(4);
  if (text.starts_with("\\U000") || text.starts_with("\\U0010")) return hex(8);
  const size_t end = text.substr(0, 100).find_first_of("}\n'\"");
  return text.starts_with("\\N{") && is_at(text, end, "}") ? end + 1 : 0;
}

bool is_stable_name(std::string_view name) {
  while (!name.empty()) {
    const char32_t c = take_char(name);
    const bool latin = c < 0x80 || (c >= 0xC0 && c <= 0x131 && c != 0xD7 && c != 0xF7);
    const bool greek_or_cyrillic =
        (c >= 0x391 && c <= 0x3C9 && c != 0x3A2) || (c >= 0x400 && c <= 0x481);
    if (!latin && !greek_or_cyrillic && (c < 0x4E00 || c > 0x9FA5)) return false;
  }
  return true;
}

void check_encoding(std::string_view text) {
  // Nearly every block is ASCII, which a loop with no exit tells many bytes at a time.
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view block = rest.substr(0, 256);
    const size_t after = rest.size() - block.size();
    uint8_t all = 0;
    for (const char c : block) all |= static_cast<uint8_t>(c);
    if (all < 0x80) rest.remove_prefix(block.size());
    while (rest.size() > after) {
      if (take_char(rest) >= kRawByte) throw Error("it is not UTF-8");
    }
  }
  if (text.find('\0') != std::string_view::npos) throw Error("it is not plain text");
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) {
    if (!is_at(text, at + 1, "\n")) throw Error("a line ends in a lone CR");
  }
  for (const std::string_view line :
       lines_of(text.substr(0, text.find('\n', text.find('\n') + 1)))) {
    const size_t cookie = std::min(line.find("coding:"), line.find("coding="));
    if (!trim(line).starts_with('#') || cookie == std::string_view::npos) continue;
    const auto words = split(line.substr(cookie + 7), " \t;");
    if (!words.empty() && lower(words.front()) != "utf-8") throw Error("it names an encoding");
  }
}

}  // namespace whittle::lang::python
