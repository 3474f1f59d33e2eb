#include "job/this_job.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/console.h"
#include "build/map_build.h"
#include "ci/platform.h"
#include "job/share.h"

namespace whittle::job {

namespace {

// All the shards must go by one deal. So a shard that should have had the plan's, and lacks it,
// runs every test. Where there is no plan, none has evidence to deal by.
void take_deal(const RunOptions& run, const pipeline::Step& step, const ci::ThisJob& job,
               StepInstruction& instruction) {
  instruction.deal.reset();
  if (job.shard.empty()) return;
  if (!job.follows_plan) {
    instruction.deal = without_evidence({step.work.shards});
  } else if (const auto saved =
                 run.decision_file.empty()
                     ? std::nullopt
                     : saved_instruction(run.decision_file, step.key, run.plan.head)) {
    instruction.deal = saved->deal;
    if (instruction.tests.is_null()) instruction.tests = with_all_tests(saved->tests);
  }
}

}  // namespace

int run_this_job(JobOptions options) {
  RunOptions& run = options.run;
  const git::Checkout here(".");
  Warnings ignored;  // the planner gives them
  const plan::Project project(here, {".", run.plan.project.config, run.plan.project.pipelines}, "",
                              ignored);
  const ci::Platform& platform = *ci::platform_named(project.pipeline().platform);
  const auto job = platform.this_job != nullptr
                       ? platform.this_job(project.pipeline(), options.after_map)
                       : std::nullopt;
  if (!job && options.after_map) return 0;
  if (!job) {
    log("running in full: this job is not in the pipeline, or cannot be told from another");
    return 0;
  }
  const pipeline::Step& step = project.pipeline().steps[job->step];
  if (!options.build_folders.empty()) {
    return build::map_build(
        {.build_folders = options.build_folders,
         .out = fmt::format("{}/{:x}.map.json.gz", run.record, stable_hash(step.key)),
         .target = step.target,
         .commit = run.plan.head});
  }
  if (step.work.open_legs)
    run.plan.variant = (run.plan.variant.empty() ? "1" : run.plan.variant) +
                       std::string(pipeline::kLegMark) + job->leg;
  run.tests = step.options.tests.value_or(project.config().tests);
  const ci::Build build = ci::current_build(nullptr, ignored);
  std::optional<StepInstruction> instruction;
  if (!build.is_proposed_change) {
    if (const std::string why = build.why_untrusted(project.config().evidence.branches);
        !why.empty()) {
      log("running in full and unrecorded: " + why);
      return 0;
    }
    instruction = {true, "a trusted branch records all of it"};
  } else if (!run.decision_file.empty() && !step.work.open_legs) {
    instruction = saved_instruction(run.decision_file, step.key, run.plan.head);
  }
  if (!instruction && run.plan.project.repo == ".") return kNeedsHistory;
  if (!instruction) instruction = fresh_instruction(run.plan, step.key);
  take_deal(run, step, *job, *instruction);
  run.shard = job->shard;
  instruction->checkers = project.config().more_checkers;
  if (instruction->shadow) instruction->why = "this is shadow mode";
  const bool skipped = !instruction->run && !instruction->shadow && job->may_be_emptied;
  log((skipped ? "skipping " : "running ") + step.key + ": " + instruction->why);
  if (skipped) return kNothingToRun;
  // Shadow mode is scored by the outcomes of its tests.
  if (!step.options.record ||
      (build.is_proposed_change && !instruction->shadow && !instruction->keeps_passes))
    run.record.clear();
  setenv("WHITTLE_SCRIPTS", std::to_string(job->scripts).c_str(), 1);
  return start(run, step.key, *instruction, {"--root", ".", "--commit", run.plan.head});
}

}  // namespace whittle::job
