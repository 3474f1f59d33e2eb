// The members of other projects' static archives that matter to a binary which calls none of them.
//
// Say /opt/lib/libcodecs.a has png.o, which registers itself when the program starts. An edit that
// drops the last call of png_version() drops that member too, and so breaks a test that never
// entered the edited function. Such members become objects of the map, with no file of the project.
#pragma once

#include "build/buildmap/map.h"

namespace whittle::buildmap {

// `archives` has the names of the binaries that link each. An archive that cannot be read adds
// none.
void add_outside_members(const std::map<std::string, std::set<std::string>>& archives, Map& map);

}  // namespace whittle::buildmap
