// The loop at the centre: every step against every changed path. Each pair ends with a proof, or
// with a reason to run. A step that has neither still runs, since only proofs can make a Skip.
//
// `calc.py` and `README.md` change. `unit` has a proof for the README, which it does not declare,
// but its recording entered the edited function of `calc.py`, so it runs. `packaging` has both
// proofs, and is skipped. If two builds were compared, the loop runs again for the steps that this
// decides.
#include "base/budget.h"
#include "select/must_run.h"

namespace whittle::select {
namespace {

Code code_of_match(PathMatch match) {
  if (!match.rule) return Code::UnknownFile;
  if (match.declared()) return Code::DeclaredPath;
  return match.rule == Rule::DeclaresNoPaths ? Code::NoDeclaredPaths : Code::NamedInCommand;
}

// Says why the step has no proof. It runs whether or not anything is said.
void explain_gap(const Context& at, const StepAndPath& pair, PathMatch match, StepResults& out) {
  const CoverageGap gap = pair.seen.gap(pair.step, match.declared());
  if (!gap) return;  // its recording is hit, which is a reason of its own
  out.run_all_tests(pair.step, code_of_match(match), pair.seen.file.change.path, [&] {
    std::string why = sentence(match.rule.value_or(Rule::UnaccountedFile), match.word);
    if (at.in.evidence == nullptr) return why;
    const std::string& cause = at.recorded.own(pair.step).status.cause;
    if (gap == Rule::BuiltElsewhere)
      return why + ", and " + sentence(*gap, at.recorded.foreign_product(pair.step));
    return why + ", and " + (gap == Rule::RecordingUnusable ? cause : sentence(*gap));
  });
}

StepResults evaluate_once(const Context& at) {
  const auto& [inputs, changes, recorded, is_drift, spare_importers, diff_scope] = at;
  const size_t steps = inputs.pipeline.steps.size();
  const Images images(inputs, changes);
  const bool relinked =
      any(changes.files, [](auto& file) { return file.change.after == EntryKind::Symlink; });
  StepResults results(steps, changes.files.size());
  run_for_change(at, results);
  for (size_t index = 0; index < changes.files.size(); ++index) {
    const auto rest = diff_scope != nullptr
                          ? std::optional(diff_scope->without_guesses(changes.files[index]))
                          : std::nullopt;
    const lang::FileImpact& file = rest ? *rest : changes.files[index];
    const std::string& path = file.change.path;
    Budget::spend(steps * (100 + path.size() + steps / 256 + 4 * inputs.config.targets.size()));
    const DeclaredUse declared_use(inputs, changes, images, file.change, relinked);
    const FileEvidence seen(at, file, declared_use);
    const bool runs_everything = run_for_file(at, seen, results);
    const bool unknown = !runs_everything && !seen.knows_file() && !declared_use.accounted_for();
    StepSet may_use;
    for (size_t step = 0; step < steps; ++step) {
      const StepAndPath pair{step, index, seen};
      // Matching patterns is most of the work. A recording that has overruled them once is first
      // tried against the strongest match.
      const auto quick =
          results.of(step).overrules ? Proof::untouched(pair, {Rule::DeclaresPath}) : std::nullopt;
      const PathMatch match = quick ? PathMatch{} : declared_use.match_of(step);
      if (recorded.subject() == Subject::Tests) results.narrow(pair, match);
      if (const auto proof = quick ? quick : prove(pair, match)) {
        results.add(*proof);
        continue;
      }
      if (unknown && !declared_use.target_ignores(step) &&
          !(recorded.own(step).has_tests() && Proof::narrows(pair, match)))
        may_use.set(step);
      if (match.rule || !(unknown || runs_everything || seen.touches(step)))
        explain_gap(at, pair, match, results);
    }
    if (unknown)
      results.run_steps(may_use, Code::UnknownFile, path, "nothing says which steps use " + path);
  }
  if (diff_scope != nullptr) {
    const lang::FileImpact& difference = changes.build_diff->difference;
    const DeclaredUse none(inputs, changes, images, difference.change, false);
    run_for_build_diff(at, FileEvidence(at, difference, none), results);
  }
  return results;
}

}  // namespace

StepResults evaluate(Context at) {
  StepResults results = evaluate_once(at);
  if (!at.changes.build_diff) return results;
  const BuildDiffScope scope(at.in, *at.changes.build_diff, at.recorded);
  if (!scope.decided.any()) return results;
  at.diff_scope = &scope;
  results.replace_steps(evaluate_once(at), scope.decided,
                        at.recorded.tests_of(scope.decided.members()));
  return results;
}

StepResults evaluate_change(const Inputs& inputs, const StepRecordings& recorded,
                            const StepSet& spare_importers) {
  StepResults results = evaluate({inputs, inputs.change, recorded, false, spare_importers});
  if (!applies(Rule::FullRun)) return results;
  for (const Reason& reason : inputs.request.run_everything) results.run_all(reason);
  return results;
}

}  // namespace whittle::select
