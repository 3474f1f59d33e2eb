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

}  // namespace

Ledger judge(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient) {
  const size_t steps = inputs.pipeline.steps.size();
  const Images images(inputs, span);
  const bool relinked =
      any(span.files, [](auto& file) { return file.change.after == EntryKind::Symlink; });
  Ledger ledger(steps, span.files.size());
  Objections objections(inputs, span, witness, ledger);
  objections.to_span();
  for (size_t index = 0; index < span.files.size(); ++index) {
    const lang::FileImpact& file = span.files[index];
    const std::string& path = file.change.path;
    Budget::spend(steps * (100 + path.size() + steps / 256 + 4 * inputs.config.targets.size()));
    const Declarations declarations(inputs, span, images, file.change, relinked);
    const Testimony testimony(inputs, span, witness, file, declarations, lenient);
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
  return ledger;
}

}  // namespace whittle::select
