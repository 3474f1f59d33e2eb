#include "select/proof.h"

namespace whittle::select {

std::optional<Proof> Proof::undeclared(const StepAndPath& pair, PathMatch match) {
  const DeclaredUse& said = pair.seen.declared_use;
  if (match.rule || !(said.target_ignores(pair.step) || said.accounted_for())) return std::nullopt;
  return Proof(Ground::Undeclared, pair, match);
}

std::optional<Proof> Proof::untouched(const StepAndPath& pair, PathMatch match) {
  if (pair.seen.touches(pair.step) || pair.seen.gap(pair.step, match.declared()))
    return std::nullopt;
  return Proof(Ground::Untouched, pair, match);
}

bool Proof::narrows(const StepAndPath& pair, PathMatch match) {
  if (applies(Rule::ProducerHitRunsAllTests, pair.seen.touches_producer_of(pair.step)))
    return false;
  const CoverageGap gap = pair.seen.gap(pair.step, match.declared());
  if (!gap) return true;
  const bool hit = gap != Rule::CiMayReadFile && pair.seen.touches(pair.step);
  return !applies(Rule::HitButNotCovered, hit) && undeclared(pair, match);
}

std::optional<Proof> prove(const StepAndPath& pair, PathMatch match) {
  if (auto proof = Proof::undeclared(pair, match)) return proof;
  return Proof::untouched(pair, match);
}

}  // namespace whittle::select
