#pragma once

#include <string>
#include <string_view>

#include "base/automaton.h"

namespace whittle {

// A regular expression as Python's `re.match` takes it, less what needs backtracking or copying:
// counted repeats, look-around and back-references. The C library's regcomp is not used, since it
// takes exponential time on ((a+)+)+.
class Regex {
 public:
  // Throws Error.
  explicit Regex(std::string_view expression);

  bool matches(std::string_view path) const;
  // True if some path below `folder` could match.
  bool reaches_into(std::string_view folder) const;

 private:
  std::string prefix_;  // literal, which rejects most paths cheaply
  Automaton automaton_;
};

}  // namespace whittle
