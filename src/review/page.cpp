#include "review/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/unicode.h"

namespace whittle::review::page {
namespace {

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

constexpr double kTop = 10;
constexpr double kHeight = 170;

}  // namespace

std::string escaped(std::string_view raw) {
  std::string out;
  for (const char c : shorten(printable(raw), 300))
    out += contains("&<>\"'", {&c, 1}) ? fmt::format("&#{};", int{c}) : std::string(1, c);
  return out;
}

std::string grouped(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string date_of(int64_t seconds) {
  const std::chrono::sys_seconds time(
      std::chrono::seconds(std::clamp<int64_t>(seconds, 0, int64_t{1} << 36U)));
  const std::chrono::year_month_day date(floor<std::chrono::days>(time));
  return fmt::format("{}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                     unsigned{date.day()});
}

std::string start(std::string_view title) {
  return fmt::format(
      "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\"><title>{}</title><style>{}</style>\n",
      title, kStyle);
}

std::string figure(std::string_view number, std::string_view classes, std::string_view text) {
  return fmt::format(R"(<div><b>{}</b><span class="{}">{}</span></div>)", number, classes, text);
}

std::string bar(double share) {
  return fmt::format(R"(<td class="bar"><div style="width:{:.0f}%"></div></td>)", 100 * share);
}

Chart::Chart(double largest, int64_t first_time, int64_t last_time)
    : first_time_(first_time), last_time_(last_time) {
  while (step_ * 4 < largest) step_ *= grouped(step_).front() == '2' ? 2.5 : 2;
  if (step_ >= 50 && step_ * 2 >= largest) step_ /= 2;  // so that percentages end at 100
}

double Chart::y(double value) const { return kTop + kHeight * (1 - value / (step_ * 4)); }

std::string Chart::draw(std::string_view title, const std::string& marks) const {
  std::string out =
      fmt::format(R"(<h2>{0}</h2><svg viewBox="0 0 990 205" role="img" aria-label="{0}">)", title);
  for (int i = 0; i <= 4; ++i) {
    out += fmt::format(
        R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text x="{3}" y="{4:.1f}" text-anchor="end">{5}</text>)",
        kLeft, kLeft + kWidth, y(step_ * i), kLeft - 8, y(step_ * i) + 4, grouped(step_ * i));
  }
  return out + marks +
         fmt::format(
             R"(<text x="{}" y="200">{}</text><text x="{}" y="200" text-anchor="end">{}</text></svg>)",
             kLeft, date_of(first_time_), kLeft + kWidth, date_of(last_time_)) +
         "\n";
}

}  // namespace whittle::review::page
