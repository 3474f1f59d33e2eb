#include "cli/commands.h"
#include "cli/stores.h"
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

std::optional<emit::RecordOptions> record_options(const Plan& plan,
                                                  const GenerateOptions& options) {
  if (!options.record) return std::nullopt;
  const PlanOptions& given = options.plan;
  emit::RecordOptions record{
      given.variant.empty() ? std::to_string(plan.decision.level) : given.variant,
      store_name(given.evidence, plan.project->config()),
      {}};
  if (options.format == "buildkite" && contains(record.store, "://"))
    throw InputError("--record needs a store that can be written: a directory or a git ref");
  if (!given.project.config.empty()) record.collect_flags = {"--config", given.project.config};
  for (const std::string& file : given.project.pipelines) {
    if (options.format == "buildkite" && file == "-")
      throw InputError("--record needs the pipeline in a file, which its collect step reads too");
    record.collect_flags.insert(record.collect_flags.end(), {"--pipeline", file});
  }
  return record;
}

std::string render(const Plan& plan, const GenerateOptions& options) {
  if (options.format == "json") return emit::json(plan.decision);
  if (options.format == "markdown") return report::markdown(plan.decision);
  if (options.format == "text") return report::text(plan.decision);
  const select::Decision enforced = options.shadow ? baseline_only(plan.decision) : plan.decision;
  if (options.format == "keys") return emit::keys(enforced);
  if (options.format == "github")
    return emit::github(plan.project->pipeline(), enforced, record_options(plan, options));
  return emit::buildkite(plan.project->pipeline(), enforced,
                         {options.omit_skipped, record_options(plan, options)});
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
