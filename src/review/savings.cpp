#include "review/savings.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/console.h"
#include "collect/costs.h"
#include "plan/stores.h"
#include "report/causes.h"
#include "report/report.h"
#include "review/page.h"

namespace whittle::review {
namespace {

using evidence::Week;
using report::Summary;

constexpr size_t kRowsShown = 20;

std::string of(const Week::Time& time) {
  return fmt::format("ran {} and saved {}", report::duration(time.run),
                     report::duration(time.saved()));
}

std::vector<Summary::Row> largest(
    const std::multimap<uint64_t, Summary::Row, std::greater<>>& rows) {
  std::vector<Summary::Row> shown;
  for (const auto& [size, row] : rows) {
    if (shown.size() < kRowsShown) shown.push_back(row);
  }
  return shown;
}

Summary summarise(const evidence::Ledger& ledger) {
  const Week sum = sum_of(ledger);
  Summary summary{
      fmt::format("Since {}, whittle saved {} of {}", page::date_of(ledger.begin()->first),
                  report::duration(sum.of_changes.saved() + sum.of_builds.saved()),
                  report::duration(sum.of_changes.full + sum.of_builds.full)),
      {"Pull requests are an estimate: one build for each commit that was merged, by recorded "
       "times",
       "Steps that were never recorded are not counted"},
      {},
      {}};
  const auto add = [&](const char* title, std::vector<Summary::Row> rows) {
    if (!rows.empty()) summary.lists.push_back({title, std::move(rows), true});
  };
  std::vector<Summary::Row> weeks;
  for (const auto& [start, week] : ledger)
    weeks.push_back(
        {page::date_of(start),
         fmt::format("{} {}; {} of main {}", counted(week.commits, "pull request"),
                     of(week.of_changes), counted(week.builds, "build"), of(week.of_builds))});
  std::ranges::reverse(weeks);
  add("By week", std::move(weeks));
  std::vector<Summary::Row> misses;
  for (const auto& [name, account] : sum.misses) misses.push_back({name, account});
  if (misses.empty()) summary.why.emplace_back("Main's builds found no miss");
  add("Misses", std::move(misses));
  std::multimap<uint64_t, Summary::Row, std::greater<>> flaky;
  for (const auto& [name, times] : sum.flaky)
    flaky.emplace(times, Summary::Row{name, "failed and then passed " + counted(times, "time")});
  add("Flaky", largest(flaky));
  std::multimap<uint64_t, Summary::Row, std::greater<>> causes;
  for (const auto& [code, cost] : sum.causes) {
    const report::Cause cause{code, 0, 0, {cost.paths.begin(), cost.paths.end()}};
    causes.emplace(cost.milliseconds,
                   Summary::Row{report::duration(cost.milliseconds),
                                fmt::format("{}. {}", cause.what(), cause.remedy())});
  }
  add("What costs most, and what would remove it", largest(causes));
  return summary;
}

std::string chart_of(const evidence::Ledger& ledger) {
  const auto minutes = [](const Week& week) {
    return std::pair(
        static_cast<double>(week.of_changes.run + week.of_builds.run) / 60'000,
        static_cast<double>(week.of_changes.saved() + week.of_builds.saved()) / 60'000);
  };
  double most = 0;
  for (const auto& [start, week] : ledger)
    most = std::max(most, minutes(week).first + minutes(week).second);
  const page::Chart chart(most, ledger.begin()->first, ledger.rbegin()->first);
  const double slot = page::kWidth / static_cast<double>(ledger.size());
  std::string marks;
  double left = page::kLeft;
  for (const auto& [start, week] : ledger) {
    const auto [run, saved] = minutes(week);
    for (const auto& [series, top] : {std::pair("all", run + saved), std::pair("whittle", run)})
      marks += fmt::format(
          R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{}: {} run, {} saved</title></rect>)",
          series, left + slot * 0.15, chart.y(top), slot * 0.7, chart.y(0) - chart.y(top),
          page::date_of(start), page::grouped(run), page::grouped(saved));
    left += slot;
  }
  return chart.draw("Minutes run and saved in each week", marks);
}

std::string to_html(const evidence::Ledger& ledger) {
  const Summary summary = summarise(ledger);
  const Week sum = sum_of(ledger);
  std::string out =
      page::start("whittle savings") + "<h1>" + page::escaped(summary.headline) +
      "</h1>\n<div class=\"figures\">" +
      page::figure(report::duration(sum.of_changes.run + sum.of_builds.run), "key whittle", "run") +
      page::figure(report::duration(sum.of_changes.saved() + sum.of_builds.saved()), "key all",
                   "saved") +
      "</div>\n" + chart_of(ledger);
  for (const Summary::List& list : summary.lists) {
    out += "<h2>" + list.title + "</h2><table>\n";
    for (const auto& [name, note] : list.rows)
      out +=
          fmt::format("<tr><td>{}<p>{}</p></td></tr>\n", page::escaped(name), page::escaped(note));
    out += "</table>\n";
  }
  for (const std::string& note : summary.why) out += "<p>" + page::escaped(note) + "</p>\n";
  return out + "</html>\n";
}

}  // namespace

int savings(const SavingsOptions& options) {
  const git::Checkout checkout(options.project.repo);
  Warnings ignored;  // about the pipeline, which is not needed here
  const plan::Project project(checkout, options.project, checkout.head(), ignored);
  evidence::Ledger ledger;
  try {
    if (const auto store = plan::open_store(options.evidence, project.config(), checkout))
      ledger = collect::latest_ledger(*store, evidence::read_index(*store));
  } catch (const Error& error) {
    throw InputError(std::string("cannot read the evidence: ") + error.what());
  }
  if (ledger.empty())
    throw InputError(
        "the store has no figures, since no build has been collected yet or its files are damaged; "
        "if main is recorded, try: git fetch origin "
        "+refs/whittle/evidence:refs/whittle/evidence");
  print(options.format == "html"
            ? to_html(ledger)
            : report::render(summarise(ledger), options.format, wants_colour()));
  return 0;
}

}  // namespace whittle::review
