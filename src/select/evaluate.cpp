#include "select/evaluate.h"

#include <fmt/core.h>

#include "base/budget.h"
#include "select/must_run.h"

namespace whittle::select {
namespace {

std::pair<Code, std::string_view> spell(PathMatch match) {
  switch (match.kind) {
    case PathMatch::Kind::Declared:
      return {Code::DeclaredPath, "it declares "};
    case PathMatch::Kind::Named:
      return {Code::NamedInCommand, "its commands name "};
    case PathMatch::Kind::NamedByProducer:
      return {Code::NamedInCommand, "it may use the output of "};
    case PathMatch::Kind::DeclaresNoPaths:
      return {Code::NoDeclaredPaths, "it declares no paths"};
    case PathMatch::Kind::None:
      break;
  }
  return {Code::UnknownFile, "nothing says whether it uses the file"};
}

// Says why the step has no proof. It runs whether or not anything is said.
void explain_gap(const StepAndPath& pair, PathMatch match, const std::string& path,
                 StepResults& results) {
  const CoverageGap gap =
      pair.file_evidence.gap(pair.step, match.kind == PathMatch::Kind::Declared);
  if (gap == CoverageGap::None) return;  // its recording is touched, which is a reason of its own
  const auto [code, start] = spell(match);
  results.run_all_tests(pair.step, code, path, [&, start = start] {
    std::string why(start);
    if (match.word != nullptr) why += *match.word;
    if (match.kind == PathMatch::Kind::NamedByProducer) why += ", whose commands name the file";
    return gap == CoverageGap::NoEvidence
               ? why
               : why + ", and " + pair.file_evidence.describe(gap, pair.step);
  });
}

// `diff_scope` is null to evaluate by the sources.
StepResults evaluate_by(const Inputs& inputs, const ChangeSet& changes,
                        const StepRecordings& recorded, bool lenient,
                        const BuildDiffScope* diff_scope) {
  const size_t steps = inputs.pipeline.steps.size();
  const Images images(inputs, changes);
  const bool relinked =
      any(changes.files, [](auto& file) { return file.change.after == EntryKind::Symlink; });
  StepResults results(steps, changes.files.size());
  RunRules run_rules(inputs, changes, recorded, results);
  run_rules.apply_to_change();
  for (size_t index = 0; index < changes.files.size(); ++index) {
    const auto rest = diff_scope != nullptr
                          ? std::optional(diff_scope->without_guesses(changes.files[index]))
                          : std::nullopt;
    const lang::FileImpact& file = rest ? *rest : changes.files[index];
    const std::string& path = file.change.path;
    Budget::spend(steps * (100 + path.size() + steps / 256 + 4 * inputs.config.targets.size()));
    const DeclaredUse declared_use(inputs, changes, images, file.change, relinked);
    const FileEvidence file_evidence(inputs, changes, recorded, file, declared_use, lenient,
                                     diff_scope);
    const bool runs_everything = run_rules.apply_to_file(file, declared_use, file_evidence);
    const bool unknown =
        !runs_everything && !file_evidence.knows_file() && !declared_use.accounted_for();
    Bitmap may_use;
    for (size_t step = 0; step < steps; ++step) {
      const StepAndPath pair{step, index, declared_use, file_evidence};
      // Matching patterns is most of the work. A recording that has overruled them once is first
      // tried against the strongest tie.
      const auto quick = results.of(step).overrules
                             ? Proof::untouched(pair, {PathMatch::Kind::Declared})
                             : std::nullopt;
      const PathMatch match = quick ? PathMatch{} : declared_use.match_of(step);
      if (recorded.subject() == Subject::Tests) results.narrow(pair, match);
      if (const auto proof = quick ? quick : prove(pair, match)) {
        results.add(*proof);
        continue;
      }
      if (unknown && !declared_use.target_ignores(step) &&
          !(recorded.own(step).has_tests() && Proof::narrows(pair, match)))
        may_use.set(step);
      if (match.kind != PathMatch::Kind::None ||
          !(unknown || runs_everything || file_evidence.touches(step)))
        explain_gap(pair, match, path, results);
    }
    if (unknown)
      results.run_steps(may_use, Code::UnknownFile, path, "nothing says which steps use " + path);
  }
  if (diff_scope != nullptr) {
    const lang::FileImpact& difference = changes.build_diff->difference;
    const DeclaredUse none(inputs, changes, images, difference.change, false);
    run_rules.apply_to_build_diff(
        difference, FileEvidence(inputs, changes, recorded, difference, none, lenient, diff_scope));
  }
  return results;
}

}  // namespace

StepResults evaluate(const Inputs& inputs, const ChangeSet& changes, const StepRecordings& recorded,
                     bool lenient) {
  StepResults results = evaluate_by(inputs, changes, recorded, lenient, nullptr);
  if (!changes.build_diff) return results;
  const BuildDiffScope diff_scope(inputs, *changes.build_diff, recorded);
  if (!diff_scope.decided.any()) return results;
  results.replace_steps(evaluate_by(inputs, changes, recorded, lenient, &diff_scope),
                        diff_scope.decided, [&](const Bitmap& steps) {
                          Bitmap recordings;
                          for (const size_t step : steps.members())
                            recordings.set(recorded.own(step).index);
                          return inputs.evidence->facts.with_all_tests(recordings);
                        });
  return results;
}

}  // namespace whittle::select
