#pragma once

#include <map>
#include <set>

#include "base/json.h"
#include "lang/language.h"

namespace whittle::lang::python {

// What a file says of each package, in a form that order, comments and layout do not change.
using Pins = std::map<std::string, std::set<std::string>>;

// Moves the requirements out of the dependency tables of a pyproject.toml.
Pins take_dependencies(Json& document);
Strings changed_packages(const Pins& before, const Pins& after);

// Notes which recordings had no package in another version than a lock or requirements file pins.
void note_agreed_pins(const Tree& tree, const Strings& paths, evidence::FactTable& facts);

// Names the packages that an edit of a lock or requirements file is about, if that is all of it.
void add_pins_impact(const SourcePair& comparison, FileImpact& file);

}  // namespace whittle::lang::python
