#include "select/proof.h"

namespace whittle::select {

std::optional<Proof> Proof::undeclared(const StepAndPath& pair, PathMatch match) {
  const DeclaredUse& said = pair.declared_use;
  if (match.kind != PathMatch::Kind::None ||
      !(said.target_ignores(pair.step) || said.accounted_for()))
    return std::nullopt;
  return Proof(Ground::Undeclared, pair, match);
}

std::optional<Proof> Proof::untouched(const StepAndPath& pair, PathMatch match) {
  const FileEvidence& seen = pair.file_evidence;
  if (seen.touches(pair.step) ||
      seen.gap(pair.step, match.kind == PathMatch::Kind::Declared) != CoverageGap::None)
    return std::nullopt;
  return Proof(Ground::Untouched, pair, match);
}

bool Proof::narrows(const StepAndPath& pair, PathMatch match) {
  const FileEvidence& seen = pair.file_evidence;
  if (seen.touches_producer_of(pair.step)) return false;
  const CoverageGap gap = seen.gap(pair.step, match.kind == PathMatch::Kind::Declared);
  return gap == CoverageGap::None ||
         ((gap == CoverageGap::ReadByCi || !seen.touches(pair.step)) && undeclared(pair, match));
}

std::optional<Proof> prove(const StepAndPath& pair, PathMatch match) {
  for (const auto attempt : {Proof::undeclared, Proof::untouched}) {
    if (auto proof = attempt(pair, match)) return proof;
  }
  return std::nullopt;
}

}  // namespace whittle::select
