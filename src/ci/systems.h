#pragma once

#include <set>
#include <string>

namespace whittle::ci {

// Adds the operating systems and architectures that the names of agents or runners speak of.
void add_systems(const std::string& names, std::set<std::string>& systems);

}  // namespace whittle::ci
