#include <fmt/core.h>

#include <algorithm>

#include "base/unicode.h"
#include "report/report.h"
#include "report/summary.h"

namespace whittle::report {

std::string text(const select::Decision& decision) {
  const Summary summary = summarise(decision);
  std::string out = summary.headline + "\n";
  for (const std::string& line : summary.why) out += "  " + printable(line) + "\n";
  for (const Summary::List& list : summary.lists) {
    out += fmt::format("\n{} ({})\n", printable(list.title), list.rows.size());
    size_t width = 0;
    for (const Summary::Row& row : list.rows)
      width = std::max(width, std::min<size_t>(row.name.size(), 40));
    for (const Summary::Row& row : list.rows)
      out += fmt::format("  {:<{}}  {}\n", printable(row.name), width, printable(row.note));
  }
  return out;
}

}  // namespace whittle::report
