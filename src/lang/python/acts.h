// What a run of Python's tokens calls, stores to and binds.
#pragma once

#include "lang/python/heads.h"

namespace whittle::lang::python {

struct Act {
  enum class Kind : uint8_t {
    Read,
    Call,    // also as a decorator
    Store,   // to an attribute or an item, or by a container's method such as `append`
    Bind,    // the name itself
    Global,  // declares the name so
  };

  Kind kind = Kind::Read;
  Names dotted;
  bool discarded = false;  // the call is a statement, so it is there for its effect
  bool chained = false;    // what the call gives is called in turn
  bool deep = false;       // the store goes into what an attribute holds
  bool augments = false;   // binds by `+=` or the like, which may change the old value too
  bool fresh = false;      // binds to a new container
  Names keys{};            // the strings that it is given or indexed by, as a registry's key is
  Names arguments{};       // the bare names that a discarded call is given
};

std::vector<Act> acts_in(Code code, Range range);
// True if the name is used for nothing but to look one key up, or to store under one.
bool only_by_key(Code code, Range range, std::string_view name);

// The bases and the metaclass in a class's head.
std::vector<Names> bases_in(Code code, Range head);

}  // namespace whittle::lang::python
