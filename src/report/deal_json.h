// A step's `split` in the decision's JSON.
#pragma once

#include "base/json.h"
#include "select/deal.h"

namespace whittle::report {

OrderedJson deal_json(const select::Deal& deal);

// Throws if it is damaged, since a job that went by it could drop a test that no other runs.
select::Deal read_deal(const Json& json);

}  // namespace whittle::report
