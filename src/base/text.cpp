#include "base/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "base/limits.h"

namespace whittle {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (const char c : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return out;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string out;
  for (const std::string& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  const auto separates = table_of(separators);
  std::vector<std::string_view> pieces;
  pieces.reserve(std::min<size_t>(text.size() / 4, 32));
  for (size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && !separates[static_cast<unsigned char>(text[end])]) ++end;
    if (end > start) pieces.push_back(text.substr(start, end - start));
  }
  return pieces;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    std::string_view line = text.substr(0, end);
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

std::optional<int64_t> parse_int(std::string_view text) {
  int64_t value = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

std::string counted(size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

std::string over_limit_message(std::string_view what, size_t limit) {
  return std::string(what) + " is over the limit of " +
         (limit % limits::kMiB == 0 ? std::to_string(limit / limits::kMiB) + " MiB"
                                    : std::to_string(limit));
}

std::string slug(std::string_view text) {
  std::string out;
  for (const char c : lower(text)) {
    if (is_word(c)) {
      out += c;
    } else if (!out.empty() && out.back() != '-') {
      out += '-';
    }
  }
  if (out.ends_with('-')) out.pop_back();
  return out;
}

std::string suggest(std::string_view name, const Strings& known) {
  if (known.empty()) return "; none is defined";
  const std::string wanted = lower(name.substr(0, 100));
  const auto distance = [&](const std::string& other) {
    return edit_distance(wanted, lower(other.substr(0, 100)));
  };
  const auto nearest = std::min_element(
      known.begin(), known.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
  if (distance(*nearest) <= std::max<size_t>(2, wanted.size() / 2) || known.size() > 16) {
    return "; did you mean '" + *nearest + "'?";
  }
  return "; choose from " + join(known, ", ");
}

}  // namespace whittle
