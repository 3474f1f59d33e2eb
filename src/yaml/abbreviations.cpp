#include "yaml/abbreviations.h"

#include "base/text.h"

namespace whittle::yaml {
namespace {

// A mark is a byte that neither UTF-8 nor an escape can give, then the run's number in letters.
constexpr char kMark = '\xF8';
constexpr size_t kLetters = 4;
constexpr size_t kMostRuns = size_t{26} * 26 * 26 * 26;
constexpr size_t kShortestRun = 8;

// Inside a scalar or a comment that has begun, these are text.
constexpr auto kInert =
    table_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ ./=+-()$;<>|@~^&*!%");

}  // namespace

std::string Abbreviations::shorten(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  // After an escape, anchor, alias, tag or directive, a space may end something.
  bool wary = false;
  for (size_t at = 0; at < text.size();) {
    const char c = text[at];
    if (wary || !is_alpha(c) || runs_.size() == kMostRuns) {
      wary = c != '\n' && (wary || c == '\\' || c == '&' || c == '*' || c == '!' || c == '%');
      out += text[at++];
      continue;
    }
    size_t end = at;
    while (end < text.size() && kInert[static_cast<unsigned char>(text[end])]) ++end;
    while (!is_word(text[end - 1])) --end;
    const std::string_view run = text.substr(at, end - at);
    at = end;
    if (run.size() < kShortestRun) {
      out += run;
      continue;
    }
    out += kMark;
    for (size_t i = 0, number = runs_.size(); i < kLetters; ++i, number /= 26)
      out += static_cast<char>('a' + number % 26);
    runs_.push_back(run);
  }
  return out;
}

std::string Abbreviations::restore(std::string_view scalar) const {
  std::string out;
  for (size_t at = scalar.find(kMark); at != std::string_view::npos; at = scalar.find(kMark)) {
    size_t number = 0;
    for (size_t i = kLetters; i > 0; --i)
      number = number * 26 + static_cast<size_t>(scalar.at(at + i) - 'a');
    out.append(scalar.substr(0, at)).append(runs_.at(number));
    scalar.remove_prefix(at + 1 + kLetters);
  }
  return out.append(scalar);
}

}  // namespace whittle::yaml
