#include "select/select.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "select/filters.h"
#include "select/freshness.h"
#include "select/rules.h"

namespace whittle::select {
namespace {

using pipeline::Step;

// Adds what the running steps depend on. Returns, for each step added, the step that needs it.
// With `waits`, the steps before a wait count too, unless they are gates or filtered out.
std::map<size_t, size_t> add_dependencies(const Inputs& in, const Filters& filters, bool waits,
                                          Bitmap& running) {
  const auto& steps = in.pipeline.steps;
  std::map<size_t, size_t> needed_by;
  std::vector<size_t> queue = running.members();
  for (size_t next = 0; next < queue.size(); ++next) {
    const size_t at = queue[next];
    Bitmap needed = steps[at].order.depends_on;
    if (waits) needed |= steps[at].order.producers & filters.eligible;
    for (const size_t other : (needed - running - filters.barred).members()) {
      running.set(other);
      needed_by[other] = at;
      queue.push_back(other);
    }
  }
  return needed_by;
}

// A step that failed or never started in the last build must not pass for want of a change.
Bitmap select_unproven(const Inputs& in, const Witness& witness, Verdicts& verdicts) {
  Bitmap unproven;
  for (size_t i = 0; in.wishes.base_may_have_failed && i < in.pipeline.steps.size(); ++i) {
    const Step& step = in.pipeline.steps[i];
    const bool recorded =
        (step.options.record && !step.work.command.empty()) || witness.has_recording(i);
    if (!recorded || witness.problem(i).empty()) continue;
    unproven.set(i);
    verdicts.select(i, Code::Unproven, "", [&] {
      return "nothing shows that it passed before this push: " + witness.problem(i);
    });
  }
  return unproven;
}

Bitmap baseline_of(const Inputs& in, const Filters& filters, const Bitmap& unproven) {
  Bitmap running = unproven & filters.eligible;
  for (const size_t i : filters.eligible.members()) {
    const Step& step = in.pipeline.steps[i];
    const bool wanted =
        !step.paths.declared || step.options.always ||
        std::any_of(in.change.files.begin(), in.change.files.end(),
                    [&](auto& file) { return declaration(step, file.change) != nullptr; });
    if (!in.wishes.run_everything.empty() || (wanted && !only_docs_changed(step, in.change)))
      running.set(i);
  }
  add_dependencies(in, filters, false, running);
  return running;
}

Reason why_skipped(const Inputs& in, const Step& step, bool excused) {
  if (in.change.files.empty()) return {Code::NoChanges, "", "no file changed"};
  if (excused) return {Code::NotTouched, "", "its recording touches nothing that changed"};
  if (step.paths.declared) return {Code::NotDeclared, "", "none of its declared paths changed"};
  return {Code::Ignored, "", "only ignored files changed"};
}

std::string_view status_of(const Change& change) {
  return change.added() ? "added" : change.deleted() ? "deleted" : "modified";
}

}  // namespace

Decision decide(const Inputs& inputs) {
  const auto& steps = inputs.pipeline.steps;
  const Witness witness(inputs, staleness(inputs));
  Verdicts verdicts = Rules(inputs, inputs.change, witness, false).run();
  for (const Reason& reason : inputs.wishes.run_everything) verdicts.select_all(reason);

  const Bitmap unproven = select_unproven(inputs, witness, verdicts);

  const Filters filters = filters_of(inputs);
  for (const size_t i : filters.overruled.members()) {
    verdicts.select(i, Code::DefinitionChanged, "",
                    [] { return "the change would filter it out, so it runs once more"; });
  }
  Bitmap running = verdicts.selected & filters.eligible;
  const auto needed_by = add_dependencies(inputs, filters, true, running);
  const Bitmap baseline = baseline_of(inputs, filters, unproven);

  Decision decision;
  if (inputs.evidence != nullptr) decision.evidence = inputs.evidence->commit;
  decision.level = inputs.wishes.level;
  decision.warnings = filters.warnings;
  decision.run_all = verdicts.everything;
  decision.causes = std::move(verdicts.causes);
  decision.untested = std::move(verdicts.untested);
  for (const lang::FileImpact& file : inputs.change.files) {
    decision.changes.push_back(
        {file.change.path, status_of(file.change), file.lines, file.widened.why});
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    StepDecision& out = decision.steps.emplace_back(StepDecision{
        step.key, step.label, step.target, step.work.jobs, running.test(i), baseline.test(i)});
    out.job = step.job;
    out.soft_fail = step.work.soft_fail;
    out.milliseconds = witness.milliseconds(i);
    out.recording = witness.problem(i);
    if (const auto dependent = needed_by.find(i); dependent != needed_by.end()) {
      const Step& other = steps[dependent->second];
      out.reasons = {{Code::Dependency, "",
                      other.key + (other.order.depends_on.test(i) ? " depends on it"
                                                                  : " may use its output")}};
    } else if (out.run) {
      out.reasons = std::move(verdicts.reasons[i]);
      out.more_reasons = verdicts.more_reasons[i];
    } else {
      out.reasons = {
          filters.reasons[i].value_or(why_skipped(inputs, step, verdicts.excused.test(i)))};
      out.worth_running = verdicts.observed.test(i) && !filters.barred.test(i);
    }
  }
  return decision;
}

}  // namespace whittle::select
