// Holds the maps of a change's own builds against those of the evidence.
#pragma once

#include "select/inputs.h"

namespace whittle::plan {

// `files` are maps of the commit `head`. One that cannot be compared gives a warning.
void compare_builds(const Strings& files, const std::string& head, select::Inputs& inputs,
                    Warnings& warnings);

// The same for the drift alone, with the maps of the commit where it ends.
void compare_drift(const std::vector<evidence::BuildMap>& maps, select::Inputs& inputs);

// For an estimate: what two past builds' difference reaches in evidence that has one later map.
// Throws Error.
select::BuildDiff compare_past_builds(const evidence::BuildMap& was, const evidence::BuildMap& now,
                                      const evidence::Evidence& today);

}  // namespace whittle::plan
