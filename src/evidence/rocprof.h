#pragma once

#include <set>
#include <string>

#include "evidence/evidence.h"

namespace whittle::evidence {

// The kernel names in a kernel trace or kernel statistics CSV of rocprofv3. Throws Error.
std::set<std::string> read_rocprof_csv(const std::string& file, std::string_view bytes);

// Adds the kernels to the step's trace, and those maps whose back end the draft has none of.
void add_trace(EvidenceBuilder& draft, const std::string& step,
               const std::set<std::string>& kernels, const std::vector<BuildMap>& maps);

}  // namespace whittle::evidence
