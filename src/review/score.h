#pragma once

#include "base/text.h"

namespace whittle::review {

struct ScoreOptions {
  std::string decision_file;
  std::string format = "text";
  std::string recordings;  // a folder, which says which tests failed
  std::string evidence;    // a store, which says what failed on the base
  Strings results;         // files
  Strings pairs;           // KEY=OUTCOME
};

// Holds a saved decision against a build's outcomes. Returns the exit status. Throws InputError.
int score(const ScoreOptions& options);

}  // namespace whittle::review
