#include <fmt/core.h>

#include <algorithm>

#include "base/unicode.h"
#include "report/report.h"
#include "report/summary.h"

namespace whittle::report {

std::string text(const Summary& summary, bool colour) {
  const auto paint = [colour](const char* code, const std::string& plain) {
    return colour ? fmt::format("\033[{}m{}\033[0m", code, plain) : plain;
  };
  std::string out = paint("1", printable(summary.headline)) + "\n";
  for (const std::string& line : summary.why) out += "  " + printable(line) + "\n";
  for (const Summary::List& list : summary.lists) {
    out += "\n" +
           paint(list.important ? "1;33" : "1;36",
                 fmt::format("{} ({})", printable(list.title), list.rows.size())) +
           "\n";
    size_t width = 0;
    for (const Summary::Row& row : list.rows)
      width = std::max(width, std::min<size_t>(row.name.size(), 40));
    for (const Summary::Row& row : list.rows)
      out += fmt::format("  {:<{}}  {}\n", printable(row.name), width, printable(row.note));
  }
  return out;
}

}  // namespace whittle::report
