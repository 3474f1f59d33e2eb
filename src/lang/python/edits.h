#pragma once

#include "lang/python/reach.h"

namespace whittle::lang::python {

// Gives `reach` what each edit of one module touches.
void judge_edits(const Reach::Setting& setting, const IndexedOutline& before, OutlineCache& after,
                 const std::string& path, const std::vector<Edit>& edits, Reach& reach);

}  // namespace whittle::lang::python
