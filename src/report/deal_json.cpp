#include "report/deal_json.h"

#include <fmt/core.h>

#include "base/error.h"

namespace whittle::report {
namespace {

std::string checksum_of(const select::Deal& deal) {
  return fmt::format(
      "{:016x}", stable_hash(fmt::format("{} {} {} {} {} {}", deal.full_jobs, join(deal.jobs, ","),
                                         deal.everywhere, deal.first, deal.last, deal.stay)));
}

}  // namespace

OrderedJson deal_json(const select::Deal& deal) {
  return {{"jobs", deal.jobs.size()},
          {"full_jobs", deal.full_jobs},
          {"milliseconds", deal.milliseconds},
          {"tests", deal.jobs},
          {"everywhere", deal.everywhere},
          {"first", deal.first},
          {"last", deal.last},
          {"stay", deal.stay},
          {"checksum", checksum_of(deal)}};
}

select::Deal read_deal(const Json& json) {
  select::Deal deal{json.at("full_jobs"),  json.at("tests"), json.at("milliseconds"),
                    json.at("everywhere"), json.at("first"), json.at("last"),
                    json.at("stay")};
  if (deal.jobs.empty() || json.at("checksum") != checksum_of(deal))
    throw Error("its list of each job's tests is damaged");
  return deal;
}

}  // namespace whittle::report
