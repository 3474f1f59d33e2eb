#include "base/unicode.h"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

bool is_continuation(char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80; }

// Line separators and direction overrides, which can disguise a name.
bool reorders_text(char32_t c) {
  return (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

char32_t take_char(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) {
    text.remove_prefix(1);
    return lead;
  }
  const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  bool valid = lead >= 0xC2 && lead <= 0xF4 && text.size() >= length;
  char32_t value = lead & (0x7FU >> length);
  for (size_t i = 1; valid && i < length; ++i) {
    valid = is_continuation(text[i]);
    value = value << 6U | (static_cast<unsigned char>(text[i]) & 0x3FU);
  }
  const char32_t least = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80;
  valid = valid && value >= least && value < kRawByte && (value < 0xD800 || value > 0xDFFF);
  text.remove_prefix(valid ? length : 1);
  return valid ? value : kRawByte + lead;
}

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return std::string(bytes.substr(3));
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return std::string(bytes);
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) throw Error("is UTF-16; save it as UTF-8");
  std::string in(bytes);
  std::string out(bytes.size() * 2, '\0');
  char* from = in.data();
  char* to = out.data();
  size_t unread = in.size();
  size_t room = out.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread != 0) throw Error("is damaged UTF-16; save it as UTF-8");
  out.resize(out.size() - room);
  return out;
}

std::string valid_utf8(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; }))
    return std::string(text);
  std::string out;
  while (!text.empty()) {
    const char* start = text.data();
    const uint32_t c = take_char(text);
    if (c >= kRawByte) {
      out += fmt::format("\\x{:02x}", c - kRawByte);
    } else {
      out.append(start, text.data());
    }
  }
  return out;
}

std::string printable(std::string_view text) {
  const std::string valid = valid_utf8(text);
  std::string out;
  for (std::string_view rest = valid; !rest.empty();) {
    const char* start = rest.data();
    const uint32_t c = take_char(rest);
    if (c == '\n') {
      out += "\\n";
    } else if (c < 0x20 || (c >= 0x7F && c < 0xA0) || reorders_text(c)) {
      out += fmt::format("\\u{:04x}", c);
    } else {
      out.append(start, rest.data());
    }
  }
  // GitHub's runner obeys "##[" anywhere, and "::" after leading white space.
  if (const size_t first = out.find_first_not_of(' '); first != std::string::npos) {
    if (out.compare(first, 2, "::") == 0) out.insert(first, "\\");
  }
  return replace_all(out, "##[", "##\\[");
}

std::string shorten(std::string_view text, size_t limit) {
  if (text.size() <= limit) return std::string(text);
  size_t end = limit - 3;
  while (end > 0 && is_continuation(text[end])) --end;
  return std::string(text.substr(0, end)) + "...";
}

}  // namespace whittle
