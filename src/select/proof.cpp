#include "select/proof.h"

namespace whittle::select {

std::optional<Proof> Proof::undeclared(const Pairing& pairing, Tie tie) {
  const Declarations& said = pairing.declarations;
  if (tie.kind != Tie::Kind::None || !(said.target_ignores(pairing.step) || said.accounted_for()))
    return std::nullopt;
  return Proof(Ground::Undeclared, pairing, tie);
}

std::optional<Proof> Proof::untouched(const Pairing& pairing, Tie tie) {
  const Testimony& seen = pairing.testimony;
  if (seen.touches(pairing.step) ||
      seen.doubt(pairing.step, tie.kind == Tie::Kind::Declared) != Doubt::None)
    return std::nullopt;
  return Proof(Ground::Untouched, pairing, tie);
}

bool Proof::narrows(const Pairing& pairing, Tie tie) {
  const Testimony& seen = pairing.testimony;
  if (seen.touches_producer_of(pairing.step)) return false;
  const Doubt doubt = seen.doubt(pairing.step, tie.kind == Tie::Kind::Declared);
  return doubt == Doubt::None ||
         ((doubt == Doubt::ReadByCi || !seen.touches(pairing.step)) && undeclared(pairing, tie));
}

std::optional<Proof> prove(const Pairing& pairing, Tie tie) {
  for (const auto attempt : {Proof::undeclared, Proof::untouched}) {
    if (auto proof = attempt(pairing, tie)) return proof;
  }
  return std::nullopt;
}

}  // namespace whittle::select
