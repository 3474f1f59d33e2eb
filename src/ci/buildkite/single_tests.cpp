#include "ci/buildkite/single_tests.h"

namespace whittle::ci::buildkite {

void wrap_for_tests(Step& step, const select::StepDecision& decided,
                    const SingleTestOptions& tests) {
  step.records_tests = true;
  if (!decided.tests->left_out.any() &&
      !(tests.options.decided_again && step.order.producers.any()))
    return;
  if (tests.shadow) {
    if (tests.recording || !step.options.record) return;
    step.options.map.clear();
    step.work.command = recorded_command(step, step.work.command, tests.options,
                                         {.then = upload_command(step.attributes, tests.options)});
    step.attributes =
        uploading_recordings(with_command(step.attributes, step.work.command), tests.options);
    return;
  }
  step.leaves_tests_out = true;
  if (tests.recording && step.options.record) return;
  step.work.command = selected_command(step, tests.options);
  step.attributes = with_tools(with_command(step.attributes, step.work.command), tests.options);
}

std::optional<Pipeline> with_single_tests(const Pipeline& pipeline,
                                          const select::Decision& decision,
                                          const SingleTestOptions& tests) {
  std::optional<Pipeline> wrapped;
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    const Step& step = pipeline.steps[i];
    if (!decision.steps[i].run || !decision.steps[i].tests || !step.wrappable) continue;
    if (!wrapped) wrapped = pipeline;
    wrap_for_tests(wrapped->steps[i], decision.steps[i], tests);
  }
  return wrapped;
}

}  // namespace whittle::ci::buildkite
