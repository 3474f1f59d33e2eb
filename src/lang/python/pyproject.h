#pragma once

#include "lang/language.h"

namespace whittle::lang::python {

// An edit of pyproject.toml touches by key: a version number or a linter's table is no dependency,
// and a test runner takes only its own table.
void add_pyproject_impact(const SourcePair& comparison, FileImpact& file);

}  // namespace whittle::lang::python
