#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/budget.h"

namespace whittle {

using Strings = std::vector<std::string>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_alpha(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_word(char c) { return is_alpha(c) || is_digit(c) || c == '_'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// True if `word` is one of the space-separated `words`.
inline bool is_one_of(std::string_view word, std::string_view words) {
  for (size_t at = words.find(word); at != std::string_view::npos && !word.empty();
       at = words.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

// For each byte, whether it is one of `characters`.
constexpr std::array<bool, 256> table_of(std::string_view characters) {
  std::array<bool, 256> table{};
  for (const char c : characters) table[static_cast<unsigned char>(c)] = true;
  return table;
}

// For a few characters. find_first_of() calls memchr() for each one of the text.
template <size_t N>
bool holds_any(std::string_view text, const char (&characters)[N]) {
  for (const char c : text) {
    for (size_t i = 0; i + 1 < N; ++i) {
      if (c == characters[i]) return true;
    }
  }
  return false;
}

// A search through all of a list, which counts as work.
template <class Range, class Test>
bool any(const Range& range, const Test& test) {
  Budget::spend(8 * std::size(range));
  for (const auto& item : range) {
    if (test(item)) return true;
  }
  return false;
}

template <class Range, class Value>
bool has(const Range& range, const Value& value) {
  return any(range, [&](const auto& item) { return item == value; });
}

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string join(const Strings& parts, std::string_view separator);
// The non-empty pieces between any of the `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
// Every line, empty ones too, without its LF or CRLF.
std::vector<std::string_view> lines_of(std::string_view text);
std::optional<int64_t> parse_int(std::string_view text);
// "1 step", "2 steps".
std::string counted(size_t count, std::string_view noun);
// "the file's size is over the limit of 16 MiB". A multiple of 1 MiB is taken for bytes.
std::string over_limit_message(std::string_view what, size_t limit);
// Lower-case letters, digits and `_`, with one `-` for each run of anything else.
std::string slug(std::string_view text);
// "; did you mean 'x'?" for the nearest of `known`, or the whole list when none is near.
std::string suggest(std::string_view name, const Strings& known);

// FNV-1a. Stored in evidence, so it must never change.
constexpr uint64_t kHashSeed = 0xcbf29ce484222325;
constexpr uint64_t stable_hash(std::string_view text, uint64_t hash = kHashSeed) {
  constexpr uint64_t kPrime = 0x100000001b3;
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * kPrime;
  return (hash ^ 0x100U) * kPrime;  // a terminator, so that chained pieces keep their borders
}

// Folds one hash into another, in order.
constexpr uint64_t combine(uint64_t hash, uint64_t other) {
  hash = (hash ^ other) * 0x9e3779b97f4a7c15;
  return (hash ^ (hash >> 29U)) + 1;
}

}  // namespace whittle
