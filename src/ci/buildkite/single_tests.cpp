#include "ci/buildkite/single_tests.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

void wire(Step& step, const select::StepDecision& decided, const TestWiring& wiring) {
  step.records_tests = true;
  if (!decided.tests->left_out.any() &&
      !(wiring.options.decided_again && step.order.producers.any()))
    return;
  if (wiring.shadow) {
    if (wiring.recording || !step.options.record) return;
    step.options.map.clear();
    step.work.command = recorded_command(step, step.work.command, wiring.options,
                                         {.then = upload_command(step.attributes, wiring.options)});
    step.attributes =
        uploading_recordings(with_command(step.attributes, step.work.command), wiring.options);
    return;
  }
  step.leaves_tests_out = true;
  if (wiring.recording && step.options.record) return;
  step.work.command = selected_command(step, wiring.options);
  step.attributes = with_tools(with_command(step.attributes, step.work.command), wiring.options);
}

}  // namespace

std::optional<Pipeline> with_single_tests(const Pipeline& pipeline,
                                          const select::Decision& decision,
                                          const TestWiring& wiring) {
  std::optional<Pipeline> wired;
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    const Step& step = pipeline.steps[i];
    if (!decision.steps[i].run || !decision.steps[i].tests || !step.wrappable) continue;
    if (!wired) wired = pipeline;
    wire(wired->steps[i], decision.steps[i], wiring);
  }
  return wired;
}

}  // namespace whittle::ci::buildkite
