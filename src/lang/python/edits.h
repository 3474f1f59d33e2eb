#pragma once

#include "lang/python/impact.h"

namespace whittle::lang::python {

// Gives `impact` what each edit of one module touches.
void judge_edits(const Impact::Setting& setting, const IndexedOutline& before, OutlineCache& after,
                 const std::string& path, const std::vector<Edit>& edits, Impact& impact);

}  // namespace whittle::lang::python
