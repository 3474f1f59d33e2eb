#include "select/judge.h"

#include <fmt/core.h>

#include "base/budget.h"
#include "select/objections.h"

namespace whittle::select {
namespace {

std::pair<Code, std::string_view> spell(Tie tie) {
  switch (tie.kind) {
    case Tie::Kind::Declared:
      return {Code::DeclaredPath, "it declares "};
    case Tie::Kind::Named:
      return {Code::NamedInCommand, "its commands name "};
    case Tie::Kind::Scripted:
      return {Code::NamedInCommand, "it may use the output of "};
    case Tie::Kind::Pathless:
      return {Code::NoDeclaredPaths, "it declares no paths"};
    case Tie::Kind::None:
      break;
  }
  return {Code::UnknownFile, "nothing says whether it uses the file"};
}

// Says why the step has no proof. It runs whether or not anything is said.
void explain_gap(const Pairing& pairing, Tie tie, const std::string& path, Ledger& ledger) {
  const Doubt doubt = pairing.testimony.doubt(pairing.step, tie.kind == Tie::Kind::Declared);
  if (doubt == Doubt::None) return;  // its recording is touched, which is a reason of its own
  const auto [code, start] = spell(tie);
  ledger.run(pairing.step, code, path, [&, start = start] {
    std::string why(start);
    if (tie.word != nullptr) why += *tie.word;
    if (tie.kind == Tie::Kind::Scripted) why += ", whose commands name the file";
    return doubt == Doubt::NoEvidence
               ? why
               : why + ", and " + pairing.testimony.describe(doubt, pairing.step);
  });
}

// `comparison` is null to judge by the sources.
Ledger judge_by(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient,
                const Comparison* comparison) {
  const size_t steps = inputs.pipeline.steps.size();
  const Images images(inputs, span);
  const bool relinked =
      any(span.files, [](auto& file) { return file.change.after == EntryKind::Symlink; });
  Ledger ledger(steps, span.files.size());
  Objections objections(inputs, span, witness, ledger);
  objections.to_span();
  for (size_t index = 0; index < span.files.size(); ++index) {
    const auto rest = comparison != nullptr
                          ? std::optional(comparison->without_guesses(span.files[index]))
                          : std::nullopt;
    const lang::FileImpact& file = rest ? *rest : span.files[index];
    const std::string& path = file.change.path;
    Budget::spend(steps * (100 + path.size() + steps / 256 + 4 * inputs.config.targets.size()));
    const Declarations declarations(inputs, span, images, file.change, relinked);
    const Testimony testimony(inputs, span, witness, file, declarations, lenient, comparison);
    const bool runs_everything = objections.to_file(file, declarations, testimony);
    const bool unknown =
        !runs_everything && !testimony.knows_file() && !declarations.accounted_for();
    Bitmap may_use;
    for (size_t step = 0; step < steps; ++step) {
      const Pairing pairing{step, index, declarations, testimony};
      // Matching patterns is most of the work. A recording that has overruled them once is first
      // tried against the strongest tie.
      const auto quick = ledger.account(step).overrules
                             ? Proof::untouched(pairing, {Tie::Kind::Declared})
                             : std::nullopt;
      const Tie tie = quick ? Tie{} : declarations.tie(step);
      if (witness.subject() == Subject::Tests) ledger.narrow(pairing, tie);
      if (const auto proof = quick ? quick : prove(pairing, tie)) {
        ledger.add(*proof);
        continue;
      }
      if (unknown && !declarations.target_ignores(step) &&
          !(witness.own(step).has_tests() && Proof::narrows(pairing, tie)))
        may_use.set(step);
      if (tie.kind != Tie::Kind::None || !(unknown || runs_everything || testimony.touches(step)))
        explain_gap(pairing, tie, path, ledger);
    }
    if (unknown)
      ledger.sweep(may_use, Code::UnknownFile, path, "nothing says which steps use " + path);
  }
  if (comparison != nullptr) {
    const lang::FileImpact& difference = span.rebuilt->difference;
    const Declarations none(inputs, span, images, difference.change, false);
    objections.to_difference(
        difference, Testimony(inputs, span, witness, difference, none, lenient, comparison));
  }
  return ledger;
}

}  // namespace

Ledger judge(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient) {
  Ledger ledger = judge_by(inputs, span, witness, lenient, nullptr);
  if (!span.rebuilt) return ledger;
  const Comparison comparison(inputs, *span.rebuilt, witness);
  if (!comparison.decided.any()) return ledger;
  ledger.adopt(judge_by(inputs, span, witness, lenient, &comparison), comparison.decided,
               [&](const Bitmap& steps) {
                 Bitmap recordings;
                 for (const size_t step : steps.members()) recordings.set(witness.own(step).index);
                 return inputs.evidence->facts.with_all_tests(recordings);
               });
  return ledger;
}

}  // namespace whittle::select
