// How evidence names a statement that runs at import, so that the name lasts while lines move.
#pragma once

#include "lang/language.h"
#include "lang/python/acts.h"

namespace whittle::lang::python {

// The qualified name of what it binds; or else a hash of its tokens.
std::string statement_id(const Entity& entity);
bool has_id(const Entity& entity, std::string_view id);
// The last names of what its head calls, is decorated by or derives from.
Strings callees_of(Code code, const Entity& entity);

StatementAt find_statement(Sources& sources, const std::string& path, int line);

}  // namespace whittle::lang::python
