#pragma once

#include <set>
#include <string>

#include "base/text.h"

namespace whittle::buildmap {

// The words of these headers that have no lower-case letter, less those of their comments. A macro
// of the project with such a name may configure them. With these come their macros that give a
// line, each after kLineMacroMark. Throws Error.
std::set<std::string> words_in(const Strings& headers);

}  // namespace whittle::buildmap
