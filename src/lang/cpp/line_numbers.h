// Code that can tell on which line it lies changes when it moves.
#pragma once

#include <set>

#include "lang/cpp/unit.h"

namespace whittle::lang::cpp {

// The names that give their user its line. A check, which reports it only when it fails, is none.
std::set<std::string_view> line_givers(const Unit& unit, const UnitQueries& queries);

bool takes_line(const Entity& entity, const std::set<std::string_view>& givers);

}  // namespace whittle::lang::cpp
