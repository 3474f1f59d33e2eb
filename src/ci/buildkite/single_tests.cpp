#include "ci/buildkite/single_tests.h"

namespace whittle::ci::buildkite {

namespace {

// A job that finds its plan wrong runs all of its share, which is larger with fewer jobs.
yaml::Node with_fewer_jobs(yaml::Node step, const select::Deal& deal) {
  const auto number = [](size_t value) {
    return yaml::Node::scalar(std::to_string(value), true, {});
  };
  const size_t jobs = deal.jobs.size();
  if (jobs == deal.full_jobs || step["parallelism"].text() != std::to_string(deal.full_jobs))
    return step;
  if (const int64_t minutes = parse_int(step["timeout_in_minutes"].text()).value_or(0); minutes > 0)
    step = step.with("timeout_in_minutes",
                     number((static_cast<size_t>(minutes) * deal.full_jobs + jobs - 1) / jobs));
  return step.with("parallelism", number(jobs));
}

}  // namespace

void wrap_for_tests(Step& step, const select::StepDecision& decided,
                    const SingleTestOptions& tests) {
  step.records_tests = decided.tests.has_value();
  const bool may_leave_out =
      decided.tests && (decided.tests->left_out.any() || tests.options.for_later_pushes ||
                        (tests.options.decided_again && step.order.producers.any()));
  if (!may_leave_out && !decided.deal) return;
  if (decided.deal) {
    step.attributes = with_fewer_jobs(step.attributes, *decided.deal);
    step.work.jobs = decided.jobs_started();
  }
  step.leaves_tests_out = decided.deal || !tests.shadow;
  if (tests.recording && step.options.record) return;
  if (tests.shadow && step.options.record) {
    step.options.map.clear();
    step.work.command = recorded_command(step, step.work.command, tests.options,
                                         {.then = upload_command(step.attributes, tests.options)});
    step.attributes =
        uploading_recordings(with_command(step.attributes, step.work.command), tests.options);
    return;
  }
  if (!step.leaves_tests_out) return;
  step.work.command = selected_command(step, tests.options);
  step.attributes = with_tools(with_command(step.attributes, step.work.command), tests.options);
}

std::optional<Pipeline> with_single_tests(const Pipeline& pipeline,
                                          const select::Decision& decision,
                                          const SingleTestOptions& tests) {
  std::optional<Pipeline> wrapped;
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    const Step& step = pipeline.steps[i];
    if (!decision.steps[i].run || !decision.steps[i].chooses_tests() || !step.wrappable) continue;
    if (!wrapped) wrapped = pipeline;
    wrap_for_tests(wrapped->steps[i], decision.steps[i], tests);
  }
  return wrapped;
}

}  // namespace whittle::ci::buildkite
