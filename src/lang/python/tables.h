#pragma once

#include "lang/python/resolver.h"

namespace whittle::lang::python {

// True if running the statement can do no more than fail, or bind its names to plain data: it calls
// only containers, and dataclasses that have no code of their own to run.
bool only_makes_data(Resolver& side, const std::string& module, const Entity& statement);

// True if the module may be imported inside a `try`, so that a job could pass though it fails.
bool may_fail_unseen(NameIndex& index, Resolver& side, const std::string& module);

}  // namespace whittle::lang::python
