// A step is skipped only with a Proof for every changed path. To add a kind of proof, give Proof a
// factory that checks what it claims, and try it in prove().
#pragma once

#include "select/testimony.h"

namespace whittle::select {

// One step, held against one changed path.
struct Pairing {
  size_t step;
  size_t path;  // its index among the changed ones
  const Declarations& declarations;
  const Testimony& testimony;
};

// That one changed path cannot affect one step.
class Proof {
 public:
  enum class Ground : uint8_t {
    Undeclared,  // the step's definition misses the path, and others account for it
    Untouched,   // its own recording, in good standing, saw none of the path's touches
  };

  // Each gives none if its ground does not hold.
  static std::optional<Proof> undeclared(const Pairing& pairing, Tie tie);
  static std::optional<Proof> untouched(const Pairing& pairing, Tie tie);

  // True if the step's recording speaks for the path, so that only the tests that it touches need
  // run.
  static bool narrows(const Pairing& pairing, Tie tie);

  const Ground ground;
  const size_t step;
  const size_t path;
  const bool overrules;  // the step's definition alone would run it

 private:
  Proof(Ground why, const Pairing& pairing, Tie tie)
      : ground(why),
        step(pairing.step),
        path(pairing.path),
        overrules(tie.kind != Tie::Kind::None) {}
};

// The first proof that holds. `tie` is the step's to the path.
std::optional<Proof> prove(const Pairing& pairing, Tie tie);

}  // namespace whittle::select
