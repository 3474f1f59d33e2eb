#include <fmt/core.h>

#include <algorithm>

#include "base/unicode.h"
#include "report/report.h"
#include "report/summary.h"

namespace whittle::report {
namespace {

// GitHub takes 65,536 characters. This leaves room for what a workflow adds around the report.
constexpr size_t kBudget = 64000;
constexpr size_t kLongestText = 400;

std::string escaped(std::string_view raw) {
  const std::string text = shorten(printable(raw), kLongestText);
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool inside_word = i > 0 && i + 1 < text.size() && is_word(text[i - 1]) &&
                             is_word(text[i + 1]) && text[i - 1] != '_' && text[i + 1] != '_';
    const bool starts_block =
        (i == 0 && contains("-+= ", {&c, 1})) ||
        (contains(".)", {&c, 1}) && i > 0 && text.find_first_not_of("0123456789") == i);
    if (c == '<' || c == '>' || c == '&' || (c == ' ' && starts_block)) {
      out += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : "&#32;";
      continue;
    }
    if (starts_block || contains("\\`*[]|~#$!", {&c, 1}) || (c == '_' && !inside_word)) out += '\\';
    out += c;
    // A word joiner keeps "@name" from notifying anyone, and an address from becoming a link.
    if (c == '@' || (c == ':' && text.compare(i, 3, "://") == 0)) out += "&#8288;";
  }
  return out;
}

std::string bullets(const Strings& lines, size_t most) {
  std::string out;
  for (size_t i = 0; i < std::min(most, lines.size()); ++i) out += "- " + lines[i] + "\n";
  if (lines.size() > most) out += fmt::format("- and {} more\n", lines.size() - most);
  return out;
}

}  // namespace

std::string markdown(const Summary& summary) {
  Strings why;
  for (const std::string& line : summary.why) why.push_back(escaped(line));
  Strings warnings;
  for (const std::string& line : summary.warnings)
    warnings.push_back("**Warning:** " + escaped(line));
  std::vector<Strings> lists;
  for (const Summary::List& list : summary.lists) {
    Strings& lines = lists.emplace_back();
    for (const Summary::Row& row : list.rows)
      lines.push_back(fmt::format("**{}**: {}", escaped(row.name), escaped(row.note)));
  }

  for (size_t most = 4096;; most = most * 3 / 4) {
    std::string out =
        escaped(summary.headline) + "\n\n" + bullets(why, most) + bullets(warnings, most);
    for (size_t i = 0; i < lists.size() && out.size() <= kBudget; ++i) {
      const std::string title =
          fmt::format("{} ({})", escaped(summary.lists[i].title), lists[i].size());
      const std::string next =
          summary.lists[i].important
              ? fmt::format("\n**{}**\n\n{}", title, bullets(lists[i], most))
              : fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", title,
                            bullets(lists[i], most));
      if (most == 0 && out.size() + next.size() > kBudget) break;
      out += next;
    }
    if (out.size() <= kBudget) return out;
  }
}

}  // namespace whittle::report
