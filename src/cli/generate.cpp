#include "cli/commands.h"
#include "emit/buildkite.h"
#include "emit/github.h"
#include "emit/json.h"
#include "report/report.h"

namespace whittle::cli {
namespace {

// What runs in shadow mode.
select::Decision baseline_only(select::Decision decision) {
  for (select::StepDecision& step : decision.steps) {
    if (step.run && !step.baseline)
      step.reasons = {{select::Code::NotDeclared, "", "none of its declared paths changed"}};
    step.run = step.baseline;
  }
  return decision;
}

std::string render(const Plan& plan, const GenerateOptions& options) {
  if (options.format == "json") return emit::json(plan.decision);
  if (options.format == "markdown") return report::markdown(plan.decision);
  if (options.format == "text") return report::text(plan.decision);
  const select::Decision enforced = options.shadow ? baseline_only(plan.decision) : plan.decision;
  if (options.format == "keys") return emit::keys(enforced);
  if (options.format == "github") return emit::github(plan.project->pipeline(), enforced);
  return emit::buildkite(plan.project->pipeline(), enforced, {options.omit_skipped});
}

}  // namespace

int generate(const GenerateOptions& options) {
  // Never freed: tearing down a large pipeline takes a twentieth of a run.
  static const Plan& plan = *new Plan(make_plan(options.plan));
  if (options.format == "github") warn(emit::lost_on_github(plan.project->pipeline()));
  warn(plan.decision.warnings);
  print(render(plan, options));
  return 0;
}

}  // namespace whittle::cli
