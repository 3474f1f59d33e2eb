#include "build/buildmap/outside_words.h"

#include <array>
#include <deque>
#include <mutex>
#include <unordered_set>

#include "base/files.h"
#include "base/parallel.h"
#include "build/buildmap/line_macros.h"
#include "evidence/build_map.h"

namespace whittle::buildmap {
namespace {

enum Kind : uint8_t { kPlain = 0, kWord = 1, kLower = 2, kMark = 4 };

// A build reads megabytes of headers, most of whose bytes need only this look.
constexpr auto kKinds = [] {
  std::array<uint8_t, 256> kinds{};
  for (char c = 1; c < 127; ++c)
    kinds[static_cast<unsigned char>(c)] = !is_word(c) ? kPlain : c >= 'a' ? kWord | kLower : kWord;
  for (const char c : std::string_view("\"'/\\\n")) kinds[static_cast<unsigned char>(c)] = kMark;
  return kinds;
}();

// `at` follows the `/*`. A comment has many stars, and few slashes.
size_t end_of_comment(std::string_view text, size_t at) {
  while ((at = text.find('/', at + 1)) != std::string_view::npos && text[at - 1] != '*') continue;
  return at == std::string_view::npos ? text.size() : at + 1;
}

// The words inside quotes count too, so a stray quote only adds to the result.
std::vector<std::string_view> scan_capitals(const std::string& text) {
  const auto kind_at = [&](size_t at) { return kKinds[static_cast<unsigned char>(text[at])]; };
  std::vector<std::string_view> words;
  char quote = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at++;
    unsigned kinds = kind_at(start);
    if (kinds == kPlain) continue;
    const char c = text[start];
    if (kinds != kMark) {
      // The string's closing zero ends its last word.
      for (; (kind_at(at) & kWord) != 0; ++at) kinds |= kind_at(at);
      if (kinds == kWord && !is_digit(c)) words.emplace_back(&text[start], at - start);
    } else if (quote != 0) {
      if (c == '\\') ++at;
      if (c == quote || c == '\n') quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '/' && text[at] == '/') {
      at = text.find('\n', at);
    } else if (c == '/' && text[at] == '*') {
      at = end_of_comment(text, at + 1);
    }
  }
  return words;
}

}  // namespace

std::set<std::string> words_in(const Strings& headers) {
  std::deque<std::string> distinct;
  std::unordered_set<std::string_view> seen;
  LineMacros macros;
  std::mutex lock;
  parallel_for(headers.size(), [&](size_t i) {
    const std::string text = read_file(headers[i]);
    const auto words = scan_capitals(text);
    LineMacros own;
    own.add_header(text);
    const std::lock_guard guard(lock);
    macros.merge(std::move(own));
    for (const std::string_view word : words) {
      if (!seen.contains(word)) seen.insert(distinct.emplace_back(word));
    }
  });
  std::set<std::string> all(distinct.begin(), distinct.end());
  for (const std::string& name : macros.givers()) all.insert(evidence::kLineMacroMark + name);
  return all;
}

}  // namespace whittle::buildmap
