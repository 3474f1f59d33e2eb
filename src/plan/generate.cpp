#include "plan/generate.h"

#include "base/budget.h"
#include "base/console.h"
#include "base/files.h"
#include "ci/platform.h"
#include "plan/stores.h"
#include "report/json.h"
#include "report/report.h"

namespace whittle::plan {
namespace {

// What runs in shadow mode.
select::Decision baseline_only(select::Decision decision) {
  for (select::StepDecision& step : decision.steps) {
    if (step.run && !step.baseline)
      step.reasons = {{select::Code::NotDeclared, "", "none of its declared paths changed"}};
    step.run = step.baseline;
  }
  start_legs_together(decision);
  return decision;
}

std::optional<Strings> project_flags(const ProjectOptions& options) {
  if (has(options.pipelines, "-")) return std::nullopt;
  Strings flags;
  if (!options.config.empty()) flags = {"--config", options.config};
  for (const std::string& file : options.pipelines) flags.insert(flags.end(), {"--pipeline", file});
  return flags;
}

ci::Output output_for(const Plan& plan, const GenerateOptions& options) {
  ci::Output output{.project_flags = project_flags(options.plan.project),
                    .shadow = options.shadow,
                    .omit_skipped = options.omit_skipped,
                    .picker = options.picker,
                    .score = options.score && options.shadow,
                    .job_limit = options.job_limit};
  if (options.record) {
    const std::string& variant = options.plan.variant;
    output.record = {variant.empty() ? std::to_string(plan.decision.level) : variant,
                     store_name(options.plan.evidence, plan.project->config())};
  }
  if (const std::string& file = options.apply_to; !file.empty())
    output.applied = {file == "-" ? "(stdin)" : file, plan.checkout->read(file)};
  return output;
}

std::string render(const Plan& plan, const GenerateOptions& options, Warnings& warnings) {
  const std::string& format = options.format;
  if (format == "json") return report::json(plan.decision);
  if (format == "text") return report::text(report::summarise(plan.decision), wants_colour());
  if (format == "markdown") {
    // Scripts read the counts from the first line.
    report::Summary summary = report::announce(plan.decision);
    std::swap(summary.headline, summary.why.front());
    return report::markdown(summary);
  }
  const select::Decision enforced = options.shadow ? baseline_only(plan.decision) : plan.decision;
  if (format == "keys") return report::keys(enforced);
  return ci::platform_named(format)->write(plan.project->pipeline(), enforced,
                                           output_for(plan, options), warnings);
}

int print_picked(const ci::Platform& platform, const GenerateOptions& options) {
  const git::Checkout checkout(options.plan.project.repo);
  Warnings warnings;
  const Project project(checkout, options.plan.project, checkout.head(), warnings);
  const auto keys = split(options.pick, "\r\n");
  print(platform.pick(project.pipeline(), {keys.begin(), keys.end()}, options.ran));
  return 0;
}

}  // namespace

int generate(GenerateOptions options) {
  if (!options.apply_to.empty() || options.picker || !options.pick.empty()) {
    const ci::Platform* platform = ci::platform_named(options.format);
    if (platform == nullptr || platform->pick == nullptr)
      throw InputError("--apply-to, --picker and --pick need --format buildkite");
    if (!options.pick.empty()) return print_picked(*platform, options);
  }
  options.plan.recording = options.record;
  options.plan.project.applied = options.apply_to;
  // Never freed: tearing down a large pipeline takes a twentieth of a run.
  static Plan& plan = *new Plan(make_plan(options.plan));
  plan.decision.shadow = options.shadow;
  Warnings warnings = plan.decision.warnings;
  std::string out;
  try {
    const Budget budget;
    out = render(plan, options, warnings);
  } catch (const Unjudgeable& error) {
    throw InputError(std::string("cannot print the pipeline: ") + error.what());
  }
  if (!options.decision_file.empty())
    write_file_atomically(options.decision_file, report::json(plan.decision));
  if (!options.report_file.empty())
    write_file_atomically(options.report_file, report::markdown(report::announce(plan.decision)));
  for (const select::StepDecision& step : plan.decision.steps) {
    const select::Reason& reason = step.reasons.front();
    if (reason.code == select::Code::UnfitTarget) log("dropped " + step.key + ": " + reason.detail);
  }
  warn(warnings);
  print(out);
  return 0;
}

}  // namespace whittle::plan
