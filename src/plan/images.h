// Which images a span's commits have, and what feeds each.
#pragma once

#include "plan/project.h"
#include "select/inputs.h"

namespace whittle::plan {

// Fills in the span's images. `dockerfiles` are the tree's, for a config that lists no images.
void add_images(Project& project, const std::string& from, const std::string& to,
                const std::vector<Change>& changes, std::set<std::string> dockerfiles,
                select::ChangeSet& change_set);

}  // namespace whittle::plan
