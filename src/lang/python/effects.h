// What running a statement at import leaves behind, beside the error that it may raise.
#pragma once

#include <set>

#include "lang/python/resolver.h"

namespace whittle::lang::python {

struct Effect {
  using Name = std::pair<std::string, std::string>;  // a module's file, and a name in it

  std::string unknown;            // what may do anything: "calls os.chdir"; "" if nothing does
  Names bound;                    // by the statement itself
  Names keys;                     // under which it may register something
  std::set<Name> written;         // module-level objects that it may change
  std::set<std::string> modules;  // whose functions it may run
  std::set<Name> writers;         // the functions, by their qualified names, that store to those
};

// True if `dotted` is one of `pure`, or lies in one.
bool is_listed(std::string_view dotted, const Strings& pure);

// Of the entity's head. The project's own functions that it calls are read, and in those a call of
// another library counts only if it is there for its effect.
Effect effect_of(Resolver& resolver, const Strings& pure, const std::string& module,
                 const Entity& entity);

}  // namespace whittle::lang::python
