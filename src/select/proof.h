// A step is skipped only with a Proof for every changed path. To add a kind of proof, give Proof a
// factory that checks what it claims, and try it in prove().
#pragma once

#include "select/file_evidence.h"

namespace whittle::select {

// One step, held against one changed path.
struct StepAndPath {
  size_t step;
  size_t path;  // its index among the changed ones
  const FileEvidence& seen;
};

// That one changed path cannot affect one step.
class Proof {
 public:
  enum class Ground : uint8_t {
    Undeclared,  // the step's definition misses the path, and others account for it
    Untouched,   // its own recording, which is usable, saw none of the path's touches
  };

  // Each gives none if its ground does not hold.
  static std::optional<Proof> undeclared(const StepAndPath& pair, PathMatch match);
  static std::optional<Proof> untouched(const StepAndPath& pair, PathMatch match);

  // True if the step's recording covers the path, so that only the tests that it touches need
  // run.
  static bool narrows(const StepAndPath& pair, PathMatch match);

  const Ground ground;
  const size_t step;
  const size_t path;
  const bool overrules;  // the step's definition alone would run it

 private:
  Proof(Ground why, const StepAndPath& pair, PathMatch match)
      : ground(why), step(pair.step), path(pair.path), overrules(match.rule.has_value()) {}
};

// The first proof that holds. `match` is how the step matches the path.
std::optional<Proof> prove(const StepAndPath& pair, PathMatch match);

}  // namespace whittle::select
