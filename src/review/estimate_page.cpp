#include <fmt/core.h>

#include "review/estimate.h"
#include "review/page.h"

namespace whittle::review {
namespace {

std::string share_of_each(const Estimate& estimate) {
  const page::Chart chart(100, estimate.commits.front().time, estimate.commits.back().time);
  const double slot = page::kWidth / static_cast<double>(estimate.commits.size());
  std::string marks;
  double left = page::kLeft;
  for (const Estimate::Commit& commit : estimate.commits) {
    for (const auto& [series, share] : {std::pair("all", 1.0), {"whittle", commit.duration}}) {
      marks += fmt::format(
          R"(<rect class="{}" opacity="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}: {}</title></rect>)",
          series, series[0] == 'a' ? 0.15 : 1, left + slot * 0.1, chart.y(100 * share), slot * 0.8,
          chart.y(0) - chart.y(100 * share), percent(commit.duration),
          page::escaped(commit.subject));
    }
    left += slot;
  }
  return chart.draw("The test time of each commit, in percent", marks);
}

std::string costliest_causes(const Estimate& estimate) {
  const std::vector<Estimate::Cause> causes = estimate.ranked();
  if (causes.empty()) return "";
  std::string out =
      "<h2>What costs most, and what would remove it</h2><table><tr><th>Cause</th><th>Commits</th>"
      "<th>Time</th><td></td></tr>\n";
  for (const Estimate::Cause& cause : causes) {
    out += fmt::format("<tr><td>{}<p>{}</p></td><td>{}</td><td>{}</td>{}</tr>\n",
                       page::escaped(cause.what()), page::escaped(cause.remedy()), cause.commits,
                       percent(cause.duration / static_cast<double>(estimate.commits.size())),
                       page::bar(cause.duration / causes.front().duration));
  }
  return out + "</table>\n";
}

}  // namespace

std::string to_html(const Estimate& estimate) {
  const report::Summary summary = summarise(estimate);
  const Estimate::Commit mean = estimate.mean();
  std::string out =
      page::start("whittle try") + "<h1>" + page::escaped(summary.headline) +
      "</h1>\n<div class=\"figures\">" +
      page::figure(percent(mean.duration), "key whittle", "of the time") +
      page::figure(percent(mean.tests), "", "of the tests") +
      page::figure(page::grouped(static_cast<double>(estimate.tests)), "", "tests recorded") +
      "</div>\n" + share_of_each(estimate) + costliest_causes(estimate) + "<h2>Notes</h2>";
  for (const std::string& note : summary.why) out += "<p>" + page::escaped(note) + "</p>\n";
  return out + "</html>\n";
}

}  // namespace whittle::review
