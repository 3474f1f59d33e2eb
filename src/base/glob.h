#pragma once

#include <string>
#include <string_view>

#include "base/automaton.h"

namespace whittle {

// A wildcard pattern, matched against a whole path.
class Glob {
 public:
  enum class Dialect {
    Buildkite,  // `**` anywhere, `{a,b}`, classes without ranges
    GitHub,     // `**` anywhere, ranges; `?` and `+` repeat the character before
    Docker,     // Go's filepath.Match, plus `**` as ignore files and `COPY --parents` have it
  };

  // Throws Error if the pattern is malformed.
  Glob(std::string_view pattern, Dialect dialect);

  bool matches(std::string_view path) const;
  // True if it matches the path or a folder above it other than the root.
  bool matches_at_or_above(std::string_view path) const;
  // True if some path below `folder` could match.
  bool reaches_into(std::string_view folder) const;

 private:
  std::string prefix_;  // literal ends, which reject most paths cheaply
  std::string suffix_;
  Automaton rest_;  // for what follows the prefix
};

}  // namespace whittle
