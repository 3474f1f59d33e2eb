#include "base/budget.h"
#include "base/files.h"
#include "base/yaml/parse.h"
#include "cli/ci_environment.h"
#include "cli/commands.h"
#include "cli/stores.h"
#include "emit/apply.h"
#include "emit/buildkite.h"
#include "emit/github.h"
#include "emit/json.h"
#include "emit/picker.h"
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

// The flags by which a later step reads the same config and pipeline.
Strings project_flags(const ProjectOptions& options) {
  Strings flags;
  if (!options.config.empty()) flags = {"--config", options.config};
  for (const std::string& file : options.pipelines) {
    if (file == "-")
      throw InputError(
          "--record and --picker need the pipeline in a file, which a later step reads too");
    flags.insert(flags.end(), {"--pipeline", file});
  }
  return flags;
}

std::optional<emit::RecordOptions> record_options(const Plan& plan,
                                                  const GenerateOptions& options) {
  if (!options.record) return std::nullopt;
  const PlanOptions& given = options.plan;
  emit::RecordOptions record{
      given.variant.empty() ? std::to_string(plan.decision.level) : given.variant,
      store_name(given.evidence, plan.project->config()),
      {},
      own_plugin()};
  if (options.format != "buildkite") return record;
  if (contains(record.store, "://"))
    throw InputError("--record needs a store that can be written: a directory or a git ref");
  record.collect_flags = project_flags(given.project);
  return record;
}

std::string for_buildkite(const Plan& plan, const select::Decision& enforced,
                          const GenerateOptions& options, Warnings& warnings) {
  const pipeline::Pipeline& pipeline = plan.project->pipeline();
  if (!options.apply_to.empty()) {
    const std::string text = plan.checkout->read(options.apply_to);
    const auto documents = yaml::parse_all(options.apply_to == "-" ? "(stdin)" : options.apply_to,
                                           text, yaml::RepeatedKeys::LastWins);
    if (documents.empty()) throw InputError(options.apply_to, 1, "the pipeline is empty");
    return options.shadow ? text : emit::apply_to(documents, enforced, warnings);
  }
  emit::BuildkiteOptions buildkite{options.omit_skipped, record_options(plan, options),
                                   options.job_limit};
  if (options.picker) {
    Strings flags = project_flags(options.plan.project);
    for (size_t i = 0; i < pipeline.steps.size(); ++i) {
      if (enforced.steps[i].run) flags.insert(flags.end(), {"--ran", pipeline.steps[i].key});
    }
    buildkite.last_steps =
        emit::picker_steps(pipeline, emit::running_steps(enforced), flags, own_plugin());
  }
  return emit::buildkite(pipeline, enforced, buildkite, warnings);
}

std::string render(const Plan& plan, const GenerateOptions& options, const std::string& format,
                   bool colour, Warnings& warnings) {
  if (format == "json") return emit::json(plan.decision);
  if (format == "markdown") return report::markdown(report::summarise(plan.decision));
  if (format == "text") return report::text(report::summarise(plan.decision), colour);
  const select::Decision enforced = options.shadow ? baseline_only(plan.decision) : plan.decision;
  if (format == "keys") return emit::keys(enforced);
  if (format == "buildkite") return for_buildkite(plan, enforced, options, warnings);
  for (std::string& loss : emit::lost_on_github(plan.project->pipeline()))
    warnings.push_back(std::move(loss));
  return emit::github(plan.project->pipeline(), enforced, record_options(plan, options), warnings);
}

int upload_picked(const GenerateOptions& options) {
  const Checkout checkout(options.plan.project.repo);
  Warnings warnings;
  const Project project(checkout, options.plan.project, checkout.head(), warnings);
  Bitmap ran;
  for (size_t i = 0; i < project.pipeline().steps.size(); ++i) {
    if (has(options.ran, project.pipeline().steps[i].key)) ran.set(i);
  }
  const auto keys = split(options.pick, "\r\n");
  print(emit::picked_pipeline(project.pipeline(), ran, {keys.begin(), keys.end()}));
  return 0;
}

}  // namespace

int generate(GenerateOptions options) {
  if (options.format != "buildkite" &&
      (!options.apply_to.empty() || options.picker || !options.pick.empty()))
    throw InputError("--apply-to, --picker and --pick need --format buildkite");
  if (!options.pick.empty()) return upload_picked(options);
  options.plan.recording = options.record;
  options.plan.project.applied = options.apply_to;
  // Never freed: tearing down a large pipeline takes a twentieth of a run.
  static Plan& plan = *new Plan(make_plan(options.plan));
  plan.decision.shadow = options.shadow;
  Warnings warnings = plan.decision.warnings;
  std::string out;
  try {
    const Budget budget;
    out = render(plan, options, options.format, wants_colour(), warnings);
  } catch (const Unjudgeable& error) {
    throw InputError(std::string("cannot print the pipeline: ") + error.what());
  }
  if (!options.decision_file.empty())
    write_file_atomically(options.decision_file, emit::json(plan.decision));
  if (!options.report_file.empty())
    write_file_atomically(options.report_file, render(plan, options, "markdown", false, warnings));
  for (const select::StepDecision& step : plan.decision.steps) {
    const select::Reason& reason = step.reasons.front();
    if (reason.code == select::Code::UnfitTarget) log("dropped " + step.key + ": " + reason.detail);
  }
  warn(warnings);
  print(out);
  return 0;
}

}  // namespace whittle::cli
