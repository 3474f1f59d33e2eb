#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "base/unicode.h"
#include "review/history.h"

namespace whittle::review {
namespace {

using Commit = History::Commit;

constexpr const char* kStyle = R"(
:root { color-scheme: light dark; --ink: #1c2128; --soft: #59636e; --line: #d8dee4; --page: #fff;
  --whittle: #0b6bcb; --baseline: #c2570c; --all: #8c959f; }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --soft: #9ea7b1; --line: #353c44;
  --page: #12161b; --whittle: #58a6ff; --baseline: #f0883e; --all: #6e7681; } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--page);
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.4rem; margin: 0; } h2 { font-size: 1.05rem; margin: 1.8rem 0 .4rem; }
p { color: var(--soft); margin: .3rem 0; }
.figures { display: flex; flex-wrap: wrap; gap: .8rem 3rem; margin: 1.2rem 0; color: var(--soft); }
.figures b { display: block; font-size: 1.7rem; color: var(--ink); }
.key::before { content: ""; display: inline-block; width: .7em; height: .7em; margin-right: .4em;
  background: var(--series); }
.whittle { --series: var(--whittle); } .baseline { --series: var(--baseline); } .all { --series: var(--all); }
svg { width: 100%; height: auto; } svg text { fill: var(--soft); font-size: 13px; }
svg line { stroke: var(--line); } svg rect { fill: var(--series); }
polyline { fill: none; stroke: var(--series); stroke-width: 2.5; }
table { border-collapse: collapse; width: 100%; }
th, td { padding: .25rem .5rem; border-bottom: 1px solid var(--line); text-align: right; }
th { color: var(--soft); font-weight: normal; }
th:first-child, td:first-child { text-align: left; overflow-wrap: anywhere; padding-left: 0; }
td.bar { width: 22%; } td.bar div { height: .7rem; background: var(--whittle); }
)";

constexpr double kLeft = 64;
constexpr double kWidth = 920;
constexpr double kTop = 10;
constexpr double kHeight = 170;
constexpr size_t kMostBars = 50;

constexpr std::array<std::pair<const char*, size_t Commit::*>, 3> kSeries{
    {{"all", &Commit::all}, {"baseline", &Commit::baseline}, {"whittle", &Commit::jobs}}};

std::string escaped(std::string_view raw) {
  std::string out;
  for (const char c : shorten(printable(raw), 300))
    out += contains("&<>\"'", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
  return out;
}

std::string grouped(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, ",");
  return digits;
}

std::string date_of(const Commit& commit) {
  const std::chrono::sys_seconds time(
      std::chrono::seconds(std::clamp<int64_t>(commit.time, 0, int64_t{1} << 36U)));
  const std::chrono::year_month_day date(floor<std::chrono::days>(time));
  return fmt::format("{}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

// The axes of one chart. The scale ends at a round number.
class Chart {
 public:
  explicit Chart(double largest) {
    while (step_ * 4 < largest) step_ *= grouped(step_).front() == '2' ? 2.5 : 2;
  }

  double y(double value) const { return kTop + kHeight * (1 - value / (step_ * 4)); }

  std::string draw(const History& history, std::string_view title, const std::string& marks) const {
    std::string out = fmt::format(
        R"(<h2>{0}</h2><svg viewBox="0 0 990 205" role="img" aria-label="{0}">)", title);
    for (int i = 0; i <= 4; ++i) {
      out += fmt::format(
          R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text x="{3}" y="{4:.1f}" text-anchor="end">{5}</text>)",
          kLeft, kLeft + kWidth, y(step_ * i), kLeft - 8, y(step_ * i) + 4, grouped(step_ * i));
    }
    return out + marks +
           fmt::format(
               R"(<text x="{}" y="200">{}</text><text x="{}" y="200" text-anchor="end">{}</text></svg>)",
               kLeft, date_of(history.commits.front()), kLeft + kWidth,
               date_of(history.commits.back())) +
           "\n";
  }

 private:
  double step_ = 1;
};

std::string running_total(const History& history) {
  const Chart chart(static_cast<double>(history.total().all));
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
  return chart.draw(history, "Jobs so far", marks);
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
  const Chart chart(largest);
  const double slot = kWidth / static_cast<double>(means.size());
  std::string marks;
  for (size_t i = 0; i < means.size(); ++i) {
    const Commit& first = history.commits[i * each];
    const std::string tip = fmt::format(
        "{}: whittle {:.0f}, declared paths {:.0f}",
        each == 1 ? escaped(first.subject) : "From " + date_of(first), means[i][1], means[i][0]);
    for (size_t series = 0; series < 2; ++series) {
      const double top = chart.y(means[i][series]);
      marks += fmt::format(
          R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}</title></rect>)",
          kSeries[series + 1].first,
          kLeft + slot * (static_cast<double>(i) + 0.12 + 0.38 * static_cast<double>(series)), top,
          slot * 0.38, chart.y(0) - top, tip);
    }
  }
  return chart.draw(history,
                    each == 1 ? "Jobs for each commit"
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
    out += fmt::format(
        R"(<tr><td>{}</td><td>{}</td><td>{}</td><td class="bar"><div style="width:{:.0f}%"></div></td></tr>)",
        escaped(row.name), row.commits, grouped(row.jobs),
        100 * row.jobs / std::max(rows.front().jobs, 1.0));
  }
  return out + "</table>\n";
}

}  // namespace

std::string to_html(const History& history) {
  const Commit total = history.total();
  std::string out = fmt::format(
      "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\">"
      "<title>whittle replay</title><style>{}</style>\n<h1>What whittle would have run</h1><p>{}, "
      "up to {}</p>\n",
      kStyle, counted(history.commits.size(), "commit"), history.commits.back().id.substr(0, 12));
  for (const std::string& note : history.notes) out += "<p>Note: " + escaped(note) + "</p>\n";
  const auto figure = [](size_t number, std::string_view series, std::string_view text) {
    return fmt::format(R"(<div><b>{}</b><span class="{}">{}</span></div>)",
                       grouped(static_cast<double>(number)), series, text);
  };
  out += "<div class=\"figures\">" + figure(total.jobs, "key whittle", "jobs by whittle") +
         figure(total.baseline, "key baseline", "by declared paths") +
         figure(total.all, "key all", "if everything runs") +
         figure(history.full_runs(), "", "full runs") + "</div>\n";
  return out + running_total(history) + per_commit(history) +
         table("The files that cost most", "File", history.files) +
         table("The causes of full runs", "Cause", history.causes) +
         table("The widenings that cost most", "Widening", history.widenings) + "</html>\n";
}

}  // namespace whittle::review
