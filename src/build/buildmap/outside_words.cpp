#include "build/buildmap/outside_words.h"

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "base/files.h"
#include "base/parallel.h"
#include "build/buildmap/line_macros.h"
#include "evidence/build_map.h"

namespace whittle::buildmap {
namespace {

// The words inside quotes count too, so a stray quote only adds to the result.
std::unordered_set<std::string_view> scan_capitals(std::string_view text) {
  std::unordered_set<std::string_view> words;
  char quote = 0;
  for (size_t at = 0; at < text.size();) {
    const size_t start = at;
    const char c = text[at++];
    if (is_word(c)) {
      bool lower = c >= 'a';
      for (; at < text.size() && is_word(text[at]); ++at) lower = lower || text[at] >= 'a';
      if (!lower && !is_digit(c)) words.insert(text.substr(start, at - start));
    } else if (quote != 0) {
      if (c == '\\') ++at;
      if (c == quote || c == '\n') quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '/' && text.substr(at).starts_with('/')) {
      at = text.find('\n', at);
    } else if (c == '/' && text.substr(at).starts_with('*')) {
      at = std::min(text.find("*/", at + 1), text.size()) + 2;
    }
  }
  return words;
}

}  // namespace

std::set<std::string> words_in(const Strings& headers) {
  std::set<std::string> all;
  LineMacros macros;
  std::mutex lock;
  parallel_for(headers.size(), [&](size_t i) {
    const std::string text = read_file(headers[i]);
    const auto words = scan_capitals(text);
    LineMacros own;
    own.add_header(text);
    const std::lock_guard guard(lock);
    macros.merge(std::move(own));
    for (const std::string_view word : words) all.emplace(word);
  });
  for (const std::string& name : macros.givers()) all.insert(evidence::kLineMacroMark + name);
  return all;
}

}  // namespace whittle::buildmap
