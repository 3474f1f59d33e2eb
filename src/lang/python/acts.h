// What a run of Python's tokens calls, stores to and binds.
#pragma once

#include "lang/python/heads.h"

namespace whittle::lang::python {

struct Act {
  enum class Kind : uint8_t {
    Read,
    Call,   // also as a decorator
    Store,  // to an attribute or an item, or by a container's method such as `append`
    Bind,   // the name itself
  };

  Kind kind = Kind::Read;
  Names dotted;
  bool discarded = false;      // the call is a statement, so it is there for its effect
  bool augments = false;       // binds by `+=` or the like, which may change the old value too
  bool has_arguments = false;  // the call is given a bare name, on which it may be acting

  bool has_effect() const { return kind == Kind::Store || discarded || augments; }
};

std::vector<Act> acts_in(Code code, Range range);
// True if the name is used for nothing but to look one key up, or to store one more item; and
// if what it finds there goes nowhere but into the same table, an error or a log.
bool only_by_key(Code code, Range range, std::string_view name);

// True if the call, written as "os.getcwd()", is one of `pure` or lies in one.
bool is_pure_call(std::string_view call, const Strings& pure);
bool is_listed(std::string_view dotted, const Strings& pure);

// The bases and the metaclass in a class's head.
std::vector<Names> bases_in(Code code, Range head);

}  // namespace whittle::lang::python
