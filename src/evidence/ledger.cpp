#include "evidence/ledger.h"

#include "base/error.h"
#include "base/json.h"

namespace whittle::evidence {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Week::Time, run, full)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Week::Cause, milliseconds, paths)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Week, builds, of_builds, commits, of_changes, causes, misses,
                                   flaky)

namespace {

constexpr size_t kWeeksKept = 26;
constexpr int64_t kDay = int64_t{24} * 60 * 60;

}  // namespace

Week& week_of(Ledger& ledger, int64_t time) {
  const int64_t days = std::max(time, 4 * kDay) / kDay;
  const int64_t monday = (days - (days + 3) % 7) * kDay;  // 1970 began on a Thursday
  while (!ledger.contains(monday) && ledger.size() >= kWeeksKept) ledger.erase(ledger.begin());
  return ledger[monday];
}

Week sum_of(const Ledger& ledger, int64_t since) {
  Week sum;
  for (const auto& [start, week] : ledger) {
    if (start + 7 * kDay <= since) continue;
    sum.builds += week.builds;
    sum.commits += week.commits;
    for (const auto time : {&Week::of_builds, &Week::of_changes}) {
      (sum.*time).run += (week.*time).run;
      (sum.*time).full += (week.*time).full;
    }
    for (const auto& [code, cause] : week.causes) {
      sum.causes[code].milliseconds += cause.milliseconds;
      for (const auto& [path, time] : cause.paths) sum.causes[code].paths[path] += time;
    }
    sum.misses.insert(week.misses.begin(), week.misses.end());
    for (const auto& [name, times] : week.flaky) sum.flaky[name] += times;
  }
  return sum;
}

std::string encode_ledger(const Ledger& ledger) { return dump_json(OrderedJson(Json(ledger))); }

Ledger decode_ledger(std::string_view text) try {
  return parse_json(text).get<Ledger>();
} catch (const Json::exception&) {
  throw Error("its ledger is malformed");
}

}  // namespace whittle::evidence
