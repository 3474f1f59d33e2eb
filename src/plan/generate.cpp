#include "plan/generate.h"

#include "base/budget.h"
#include "base/console.h"
#include "base/files.h"
#include "ci/platform.h"
#include "plan/stores.h"
#include "report/deal_json.h"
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

// The jobs of one step may each get another of the build's decisions, so all have one deal. A job
// that gets none runs every test.
void keep_deals(const std::string& file, select::Decision& decision) {
  std::map<std::string, select::StepDecision*> dealt;
  for (select::StepDecision& step : decision.steps) {
    if (std::exchange(step.deal, std::nullopt)) dealt[step.key] = &step;
  }
  if (dealt.empty()) return;
  try {
    const Json first = read_json_file(file);
    for (const Json* step : report::entries_of(first)) {
      if (const auto found = dealt.find(step->at("key")); found != dealt.end())
        found->second->deal = report::read_deal(step->at("split"));
    }
  } catch (const std::exception& error) {
    decision.warnings.push_back(std::string("each job of a split step runs all its tests: ") +
                                error.what());
  }
}

std::optional<Strings> project_flags(const ProjectOptions& options) {
  if (has(options.pipelines, "-")) return std::nullopt;
  Strings flags;
  if (!options.config.empty()) flags = {"--config", options.config};
  for (const std::string& file : options.pipelines) flags.insert(flags.end(), {"--pipeline", file});
  return flags;
}

// None if a comparison of builds could not change the decision, or must not.
std::optional<Strings> flags_to_decide_again(const Plan& plan, const GenerateOptions& options) {
  const PlanOptions& asked = options.plan;
  auto flags = project_flags(asked.project);
  if (!flags || options.later_file.empty() || options.plan.shadow || options.record ||
      !plan.evidence ||
      !any(plan.evidence->maps,
           [](auto& map) { return map.problem.empty() && !map.fingerprints.empty(); }) ||
      any(plan.decision.causes, [](const select::Reason& cause) {
        return cause.code == select::Code::Requested || cause.code == select::Code::ConfigChanged ||
               cause.code == select::Code::UntrustedDiff;
      }))
    return std::nullopt;
  // The second decision does not see the generator, and so not what it changed.
  if (!options.apply_to.empty() && any(plan.decision.steps, [](const select::StepDecision& step) {
        return any(step.reasons,
                   [](auto& reason) { return reason.code == select::Code::DefinitionChanged; });
      }))
    return std::nullopt;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) flags->insert(flags->end(), {flag, value});
  };
  add("--base", plan.decision.base);
  add("--head", plan.decision.head);
  add("--evidence", asked.evidence);
  add("--variant", asked.variant);
  for (const std::string& label : asked.labels) add("--label", label);
  if (any(plan.decision.steps, [](auto& step) { return step.deal.has_value(); }))
    add("--first-decision", "whittle-decision.json");
  if (plan.decision.keeps_passes) flags->emplace_back("--passed");
  if (asked.optional) flags->emplace_back("--optional");
  if (asked.whole_files) flags->emplace_back("--whole-files");
  return flags;
}

ci::Output output_for(const Plan& plan, const GenerateOptions& options, std::string& later) {
  ci::Output output{.config = &plan.project->config(),
                    .project_flags = project_flags(options.plan.project),
                    .shadow = options.plan.shadow,
                    .omit_skipped = options.omit_skipped,
                    .picker = options.picker,
                    .score = options.score && options.plan.shadow,
                    .job_limit = options.job_limit};
  if (options.record || plan.decision.keeps_passes) {
    const std::string& variant = options.plan.variant;
    output.record = {variant.empty() ? std::to_string(plan.decision.level) : variant,
                     store_name(options.plan.evidence, plan.project->config()),
                     plan.decision.keeps_passes};
  }
  if (auto flags = flags_to_decide_again(plan, options)) output.later = {std::move(*flags), &later};
  output.applied = plan.project->origin().applied();
  return output;
}

std::string render(const Plan& plan, const GenerateOptions& options, std::string& later,
                   Warnings& warnings) {
  const std::string& format = options.format;
  if (format == "json") return report::json(plan.decision);
  if (format == "text") return report::text(report::summarise(plan.decision), wants_colour());
  if (format == "markdown") {
    // Scripts read the counts from the first line.
    report::Summary summary = report::announce(plan.decision);
    std::swap(summary.headline, summary.why.front());
    return report::markdown(summary);
  }
  const select::Decision enforced =
      options.plan.shadow ? baseline_only(plan.decision) : plan.decision;
  if (format == "keys") return report::keys(enforced);
  return ci::platform_named(format)->write(plan.project->pipeline(), enforced,
                                           output_for(plan, options, later), warnings);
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
  if (!options.first_decision.empty()) keep_deals(options.first_decision, plan.decision);
  Warnings warnings = plan.decision.warnings;
  std::string out;
  std::string later;
  try {
    const Budget budget;
    out = render(plan, options, later, warnings);
  } catch (const UntrustedDiff& error) {
    throw InputError(std::string("cannot print the pipeline: ") + error.what());
  }
  if (!options.decision_file.empty())
    write_file_atomically(options.decision_file, report::json(plan.decision));
  if (!options.later_file.empty()) write_file_atomically(options.later_file, later);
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
