#include "select/select.h"

#include "select/filters.h"
#include "select/freshness.h"
#include "select/importers.h"
#include "select/passed.h"
#include "select/results.h"
#include "select/tests.h"

namespace whittle::select {
namespace {

using pipeline::Step;

// Adds what the running steps depend on. Returns, for each step added, the step that needs it.
// With `waits`, the steps before a wait count too, unless they are gates or filtered out.
std::map<size_t, size_t> add_dependencies(const Inputs& in, const Filters& filters, bool waits,
                                          StepSet& running) {
  const auto& steps = in.pipeline.steps;
  std::map<size_t, size_t> needed_by;
  std::vector<size_t> queue = running.members();
  for (size_t next = 0; next < queue.size(); ++next) {
    const size_t at = queue[next];
    if (steps[at].work.main_only && !in.request.of_branch) continue;
    const pipeline::Order& order = steps[at].order;
    StepSet needed = applies(Rule::NeededByRunningStep) ? order.depends_on : StepSet();
    if (applies(Rule::BeforeWait, waits)) needed |= order.producers & filters.eligible;
    for (const size_t other : (needed - running - filters.barred).members()) {
      running.set(other);
      needed_by[other] = at;
      queue.push_back(other);
    }
  }
  return needed_by;
}

// The steps that lack a usable recording, where the base's build may have failed.
StepSet select_unproven(const Inputs& in, const StepRecordings& recorded, StepResults& results) {
  StepSet unproven;
  for (size_t i = 0; in.request.base_may_have_failed && i < in.pipeline.steps.size(); ++i) {
    const RecordingStatus& status = recorded.own(i).status;
    if (!applies(Rule::NotKnownToPass, !status.usable())) continue;
    unproven.set(i);
    results.run_all_tests(i, Code::Unproven, "",
                          [&] { return sentence(Rule::NotKnownToPass, status.cause); });
  }
  return unproven;
}

StepSet baseline_of(const Inputs& in, const Filters& filters, const StepSet& unproven) {
  StepSet running = unproven & filters.eligible;
  for (const size_t i : filters.eligible.members()) {
    const Step& step = in.pipeline.steps[i];
    const bool wanted = (!step.paths.declared && !step.paths.binding) || step.options.always ||
                        any(in.change.files, [&](auto& file) {
                          return step.paths.declared ? declaration(step, file.change) != nullptr
                                                     : !spares(step, file.change);
                        });
    if (!in.request.run_everything.empty() || (wanted && !only_docs_changed(step, in.change)))
      running.set(i);
  }
  add_dependencies(in, filters, false, running);
  return running;
}

Reason why_skipped(const Inputs& in, const Step& step, const Skip& skip) {
  if (in.change.files.empty()) return {Code::NoChanges, "", "no tracked file changed"};
  if (skip.overrules) return {Code::NotTouched, "", "it uses nothing that this change edits"};
  if (step.paths.declared) return {Code::NotDeclared, "", "none of its declared paths changed"};
  return {Code::Ignored, "", "only ignored files changed"};
}

// `spare` is as spare_importers() gives it, and `passed` as spare_passed() does.
Decision decide_steps(const Inputs& inputs, const StepRecordings& recorded,
                      const std::map<size_t, size_t>& spare,
                      const std::map<size_t, std::string>& passed) {
  const auto& steps = inputs.pipeline.steps;
  StepSet spare_steps;
  for (const auto& [step, other] : spare) spare_steps.set(step);
  StepResults results = evaluate_change(inputs, recorded, spare_steps);

  const StepSet unproven = select_unproven(inputs, recorded, results);

  const Filters filters = filters_of(inputs);
  for (const size_t i : filters.overruled.members())
    results.run_all_tests(i, Code::DefinitionChanged, "", [] { return sentence(Rule::NewFilter); });
  StepSet running;
  for (const size_t i : filters.eligible.members()) {
    if (!results.skip(i) && !passed.contains(i)) running.set(i);
  }
  const auto needed_by = add_dependencies(inputs, filters, true, running);
  const StepSet baseline = baseline_of(inputs, filters, unproven);

  Decision decision;
  if (inputs.evidence != nullptr) {
    const evidence::Week recent =
        sum_of(inputs.evidence->ledger, inputs.base_time - int64_t{28} * 86400);
    decision.evidence = inputs.evidence->commit;
    decision.recent_misses = recent.misses.size();
    decision.recently_flaky = recent.flaky.size();
  }
  decision.level = inputs.request.level;
  decision.checkers = inputs.config.more_checkers;
  decision.warnings = filters.warnings;
  decision.run_all = results.everything;
  decision.causes = std::move(results.causes);
  decision.untested = std::move(results.untested);
  for (const lang::FileImpact& file : inputs.change.files) {
    const Change& change = file.change;
    const char* status = change.added() ? "added" : change.deleted() ? "deleted" : "modified";
    decision.changes.push_back(
        {change.path, status, file.lines, file.widened.why, file.widened.code});
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    StepDecision& out = decision.steps.emplace_back(StepDecision{
        step.key, step.label, step.target, step.work.jobs, running.test(i), baseline.test(i)});
    out.job = step.job;
    out.is_leg = step.is_leg;
    out.soft_fail = step.work.soft_fail;
    const OwnRecording& own = recorded.own(i);
    out.milliseconds = own.recording != nullptr ? own.recording->milliseconds : 0;
    out.status = own.status;
    if (const auto dependent = needed_by.find(i); dependent != needed_by.end()) {
      const Step& other = steps[dependent->second];
      const bool direct = other.order.depends_on.test(i);
      const Rule rule = direct ? Rule::NeededByRunningStep : Rule::BeforeWait;
      out.reasons = {{Code::Dependency, "", sentence(rule, other.key)}};
    } else if (out.run) {
      out.reasons = results.reasons(i);
      out.more_reasons = results.of(i).more_reasons;
    } else if (const auto& filter = filters.reasons[i]) {
      out.reasons = {*filter};
      out.worth_running = results.hit_steps.test(i) && !filters.barred.test(i);
    } else if (const auto skip = results.skip(i)) {
      out.reasons = {why_skipped(inputs, step, *skip)};
      if (spare.contains(i))
        out.reasons.front().detail =
            "it would only import what changed, as " + steps[spare.at(i)].key + " does";
      if (skip->by_recording) out.systems = own.recording->systems;
    } else if (const auto commit = passed.find(i); commit != passed.end()) {
      out.reasons = {
          {Code::PassedBefore, "",
           "it passed at " + commit->second.substr(0, 12) + ", and uses nothing changed since"}};
    }
  }
  start_legs_together(decision);
  return decision;
}

}  // namespace

Decision decide(const Inputs& inputs) {
  const Strings stale = problems(freshness_for_change(inputs, Subject::Steps));
  const StepRecordings recorded(inputs, stale);
  Decision decision = decide_steps(inputs, recorded, {}, {});
  choose_tests(inputs, stale, decision);
  const auto spare = spare_importers(inputs, recorded, decision);
  const auto passed = spare_passed(inputs, decision);
  for (size_t i = 0; i < decision.steps.size(); ++i) {
    if (auto& tests = decision.steps[i].tests) tests->is_standalone = !recorded.consumers(i).any();
  }
  if (spare.empty() && passed.empty()) return decision;
  Decision fewer = decide_steps(inputs, recorded, spare, passed);
  for (size_t i = 0; i < fewer.steps.size(); ++i) {
    fewer.steps[i].tests = std::move(decision.steps[i].tests);
    if (fewer.steps[i].run || passed.contains(i))
      fewer.steps[i].systems = std::move(decision.steps[i].systems);
  }
  return fewer;
}

}  // namespace whittle::select
