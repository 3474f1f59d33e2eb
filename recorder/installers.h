// Says which of a job's binaries an installer took from an index of packages. Any other that lies
// among those was put there by hand, or built nearby, and so may be the project's under any name.
#pragma once

#include <map>
#include <set>
#include <string>

namespace whittle::recorder {

// The name of the package of each such binary, by its path. It knows Python's installers and conda.
std::map<std::string, std::string> packages_of(const std::set<std::string>& binaries);

}  // namespace whittle::recorder
