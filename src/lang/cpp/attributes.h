#pragma once

#include "lang/cpp/tokens.h"

namespace whittle::lang::cpp {

// Is handed a declaration's tokens in turn, and finds the names of its attributes.
class AttributeFinder {
 public:
  // True if the token names one that is not known to affect only the code that it stands on.
  bool is_odd(const Token& token);

 private:
  std::string_view previous_;
  int depth_ = 0;  // of brackets, from the start of the attribute
};

}  // namespace whittle::lang::cpp
