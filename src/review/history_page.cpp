#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "review/history.h"
#include "review/page.h"

namespace whittle::review {
namespace {

using Commit = History::Commit;

using namespace page;

constexpr size_t kMostBars = 50;

constexpr std::array<std::pair<const char*, size_t Commit::*>, 3> kSeries{
    {{"all", &Commit::all}, {"baseline", &Commit::baseline}, {"whittle", &Commit::jobs}}};

Chart chart_of(const History& history, double largest) {
  return {largest, history.commits.front().time, history.commits.back().time};
}

std::string running_total(const History& history) {
  const Chart chart = chart_of(history, static_cast<double>(history.total().all));
  std::string marks;
  for (const auto& [name, field] : kSeries) {
    marks += fmt::format(R"(<polyline class="{}" points="{},{})", name, kLeft, chart.y(0));
    double sum = 0;
    double done = 0;
    for (const Commit& commit : history.commits) {
      marks += fmt::format(" {:.1f},{:.1f}",
                           kLeft + kWidth * ++done / static_cast<double>(history.commits.size()),
                           chart.y(sum += static_cast<double>(commit.*field)));
    }
    marks += "\"/>";
  }
  return chart.draw("Jobs so far", marks);
}

std::string per_commit(const History& history) {
  const size_t each = (history.commits.size() + kMostBars - 1) / kMostBars;
  std::vector<std::array<double, 2>> means((history.commits.size() + each - 1) / each);
  double largest = 0;
  for (size_t i = 0; i < history.commits.size(); ++i) {
    const auto count =
        static_cast<double>(std::min(each, history.commits.size() - i / each * each));
    for (size_t series = 0; series < 2; ++series)
      largest = std::max(
          largest, means[i / each][series] +=
                   static_cast<double>(history.commits[i].*kSeries[series + 1].second) / count);
  }
  const Chart chart = chart_of(history, largest);
  const double slot = kWidth / static_cast<double>(means.size());
  std::string marks;
  for (size_t i = 0; i < means.size(); ++i) {
    const Commit& first = history.commits[i * each];
    const std::string tip =
        fmt::format("{}: whittle {:.0f}, declared paths {:.0f}",
                    each == 1 ? escaped(first.subject) : "From " + date_of(first.time), means[i][1],
                    means[i][0]);
    for (size_t series = 0; series < 2; ++series) {
      const double top = chart.y(means[i][series]);
      marks += fmt::format(
          R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}</title></rect>)",
          kSeries[series + 1].first,
          kLeft + slot * (static_cast<double>(i) + 0.12 + 0.38 * static_cast<double>(series)), top,
          slot * 0.38, chart.y(0) - top, tip);
    }
  }
  return chart.draw(each == 1 ? "Jobs for each commit"
                              : fmt::format("Jobs for each commit, as the mean of {}", each),
                    marks);
}

std::string table(std::string_view title, std::string_view column,
                  const std::map<std::string, History::Cost>& costs) {
  const std::vector<History::Cost> rows = History::ranked(costs, 12);
  if (rows.empty()) return fmt::format("<h2>{}</h2><p>None.</p>\n", title);
  std::string out =
      fmt::format("<h2>{}</h2><table><tr><th>{}</th><th>Commits</th><th>Jobs</th><td></td></tr>\n",
                  title, column);
  for (const History::Cost& row : rows) {
    out += fmt::format(R"(<tr><td>{}</td><td>{}</td><td>{}</td>{}</tr>)", escaped(row.name),
                       row.commits, grouped(row.jobs),
                       bar(row.jobs / std::max(rows.front().jobs, 1.0)));
  }
  return out + "</table>\n";
}

}  // namespace

std::string to_html(const History& history) {
  const Commit total = history.total();
  std::string out = start("whittle replay") +
                    fmt::format("<h1>What whittle would have run</h1><p>{}, up to {}</p>\n",
                                counted(history.commits.size(), "commit"),
                                history.commits.back().id.substr(0, 12));
  for (const std::string& note : history.notes) out += "<p>Note: " + escaped(note) + "</p>\n";
  const auto figure = [](size_t number, std::string_view series, std::string_view text) {
    return page::figure(grouped(static_cast<double>(number)), series, text);
  };
  out += "<div class=\"figures\">" + figure(total.jobs, "key whittle", "jobs by whittle") +
         figure(total.baseline, "key baseline", "by declared paths") +
         figure(total.all, "key all", "if everything runs") +
         figure(history.full_runs(), "", "full runs") + "</div>\n";
  return out + running_total(history) + per_commit(history) +
         table("The files that cost most", "File", history.files) +
         table("The causes of full runs", "Cause", history.causes) +
         table("The costliest edits that whittle could not follow", "Widening", history.widenings) +
         "</html>\n";
}

}  // namespace whittle::review
