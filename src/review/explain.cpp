#include "review/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/console.h"
#include "base/path.h"
#include "report/report.h"

namespace whittle::review {
namespace {

using report::Summary;

Summary about_step(const plan::Plan& plan, size_t index) {
  const pipeline::Step& step = plan.project->pipeline().steps[index];
  const select::StepDecision& decided = plan.decision.steps[index];
  Summary summary{fmt::format("{} {}", step.key, decided.run ? "runs" : "is skipped"), {}, {}, {}};
  summary.why.push_back(decided.baseline ? "declared paths would run it"
                                         : "declared paths would skip it");
  summary.why.push_back(plan.decision.evidence.empty() ? "no evidence was used"
                        : decided.status.usable()      ? "its recording is usable and fresh"
                                                       : decided.status.cause);
  Summary::List reasons{"Reasons", {}, true};
  for (const select::Reason& reason : decided.reasons)
    reasons.rows.push_back({std::string(select::name_of(reason.code)), report::describe(reason)});
  if (decided.more_reasons > 0)
    reasons.rows.push_back({"more", counted(decided.more_reasons, "other reason")});
  if (decided.run && decided.tests) {
    if (decided.tests->all)
      summary.why.push_back("all its tests run: " + report::describe(*decided.tests->all));
    for (const auto& [reason, tests] : decided.tests->groups)
      reasons.rows.push_back({counted(tests.size(), "test"), report::describe(reason)});
  }
  Summary::List inputs{"Declared", {}};
  for (const PathSet& set : step.paths.declared.value_or(std::vector<PathSet>())) {
    for (const PathPattern& pattern : set.include) inputs.rows.push_back({"path", pattern.text()});
    for (const PathPattern& pattern : set.exclude)
      inputs.rows.push_back({"but not", pattern.text()});
  }
  for (const PathPattern& pattern : step.options.watch.include)
    inputs.rows.push_back({"watch", pattern.text()});
  for (const size_t producer : step.order.producers.members())
    inputs.rows.push_back({"producer", plan.project->pipeline().steps[producer].key});
  summary.lists.push_back(std::move(reasons));
  if (!inputs.rows.empty()) summary.lists.push_back(std::move(inputs));
  return summary;
}

Summary::Row about_test(const select::StepDecision& step, size_t test, std::string_view id) {
  const select::TestChoice& choice = *step.tests;
  const auto row = [&](std::string_view verdict, const std::string& why) {
    return Summary::Row{std::string(id), fmt::format("{} in {}: {}", verdict, step.key, why)};
  };
  if (!step.run) return row("skipped", report::describe(step.reasons.front()));
  if (choice.all) return row("runs", report::describe(*choice.all));
  for (const select::TestChoice::Group& group : choice.groups) {
    if (std::binary_search(group.tests.begin(), group.tests.end(), test))
      return row("runs", report::describe(group.reason));
  }
  return row(
      "left out",
      std::string(
          choice.passed.test(test)
              ? "it passed for an earlier push, and nothing that it reached has changed since"
              : "it passed, and nothing that it reached has changed") +
          (choice.suite.tests[test].leaves == evidence::Leaves::Nothing
               ? ""
               : "; it still runs before a test that may need the state that it leaves"));
}

Summary about_tests(const plan::Plan& plan, const std::string& subject) {
  Summary::List tests{"Tests", {}, true};
  for (const select::StepDecision& step : plan.decision.steps) {
    if (!step.tests || step.tests->total() == 0) continue;
    const auto ids = step.tests->evidence->ids_of_tests(step.tests->recording);
    for (size_t i = 0; i < ids.size(); ++i) {
      if (evidence::names_test(subject, ids[i])) tests.rows.push_back(about_test(step, i, ids[i]));
    }
  }
  if (tests.rows.empty())
    return {subject + " is in no recording, so it runs whenever its step does", {}, {}, {}};
  return {fmt::format("{} is {}", subject, counted(tests.rows.size(), "recorded test")),
          {},
          {},
          {tests}};
}

Summary about_path(plan::PlanOptions options, const std::string& path, const Strings& keys) {
  options.pretend = {path};
  const plan::Plan plan = plan::make_plan(options);
  Summary::List steps{"Steps", {}};
  for (const select::StepDecision& step : plan.decision.steps) {
    if (step.run) steps.rows.push_back({step.key, report::describe(step.reasons.front())});
    if (step.worth_running)
      steps.rows.push_back({step.key, "its recording uses it, but " + step.reasons.front().detail});
  }
  Summary summary{fmt::format("Rewriting {} would run {} of {}", path.empty() ? "." : path,
                              steps.rows.size(), counted(plan.decision.steps.size(), "step")),
                  {},
                  {},
                  {}};
  if (!path.empty() && !plan.project->tree().exists(path)) {
    const std::string hint = suggest(path, keys);
    summary.why.push_back("no step or file has this name, so it is taken for a new file" +
                          (contains(hint, "did you mean") ? hint : ""));
  }
  for (const select::Reason& cause : plan.decision.causes) summary.why.push_back(cause.detail);
  if (!steps.rows.empty()) summary.lists.push_back(std::move(steps));
  return summary;
}

}  // namespace

int explain(const ExplainOptions& options) {
  if (has(options.plan.project.pipelines, "-"))
    throw InputError("explain needs the pipeline in a file");
  const plan::Plan plan = plan::make_plan(options.plan);
  const auto& steps = plan.project->pipeline().steps;
  Strings keys;
  for (const pipeline::Step& step : steps) keys.push_back(step.key);
  std::vector<Summary> answers;
  bool of_steps = false;
  for (const std::string& subject : options.subjects) {
    const size_t before = answers.size();
    for (size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].answers_to(subject) || steps[i].label == subject || steps[i].job == subject)
        answers.push_back(about_step(plan, i));
    }
    // Only pytest's ids can be told from a path by their form.
    const bool is_id = contains(subject, "::");
    if (answers.size() == before && (is_id || !plan.project->tree().exists(subject))) {
      Summary tests = about_tests(plan, subject);
      if (is_id || !tests.lists.empty()) answers.push_back(std::move(tests));
    }
    of_steps = of_steps || answers.size() > before;
    const auto path = normal_path(is_below(subject, plan.checkout->root)
                                      ? relative_to(subject, plan.checkout->root)
                                      : subject);
    if (answers.size() > before && !(path && plan.project->tree().exists(*path))) continue;
    if (!path) throw InputError(subject + " is no step, and lies outside the repository");
    answers.push_back(about_path(options.plan, *path, keys));
  }
  if (of_steps) warn(plan.decision.warnings);
  for (const Summary& answer : answers) {
    print(&answer == &answers.front() ? "" : "\n");
    print(report::render(answer, "text", wants_colour()));
  }
  return 0;
}

}  // namespace whittle::review
