// What a variable holds, as far as the statement that binds it shows.
#pragma once

#include "lang/python/resolver.h"

namespace whittle::lang::python {

struct Value {
  bool container = false;  // written out between brackets
  std::string_view maker;  // the last name of what is called for it
  Names alias;             // the name that it is taken from, with no call
};

// `variable` is one of the repository's own.
Value value_of(Resolver& resolver, const Meaning& variable);
// False for functions, classes, numbers, patterns and the like. True for a class's attribute.
bool can_change(Resolver& resolver, const Meaning& meaning);
// True if the function's local is only ever a container that the function made.
bool is_fresh(Resolver& resolver, const std::string& module, const Entity& function,
              std::string_view name);

}  // namespace whittle::lang::python
