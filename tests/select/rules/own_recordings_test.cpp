#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, RecordingFlawed) {
  edit_function();
  step_runs_if([&] { recording().problem = "its job failed"; });
}

TEST_F(Rules, UnseenPlugin) {
  edit_function();
  step_runs_if([&] { step().work.unseen = pipeline::Work::NotRecorded::Plugin; });
}

TEST_F(Rules, UnseenCommands) {
  edit_function();
  step_runs_if([&] { step().work.unseen = pipeline::Work::NotRecorded::OtherCommands; });
}

TEST_F(Rules, UnseenSteps) {
  edit_function();
  step_runs_if([&] { step().work.unseen = pipeline::Work::NotRecorded::Steps; });
}

TEST_F(Rules, DependsOnEvent) {
  edit_function();
  step_runs_if([&] { step().work.unseen = pipeline::Work::NotRecorded::EventValue; });
}

TEST_F(Rules, DependsOnRunTimeValue) {
  edit_function();
  step_runs_if([&] { step().work.unseen = pipeline::Work::NotRecorded::RunTimeValue; });
}

TEST_F(Rules, LegsUnknown) {
  edit_function();
  step_runs_if([&] { step().work.open_legs = true; });
}

TEST_F(Rules, OtherSystem) {
  edit_function();
  step_runs_if([&] { step().work.systems = {"aarch64"}; });
}

TEST_F(Rules, NotFresh) {
  edit_function();
  entered(kUnit, "sub");
  step_runs_if([&] { drift().files = {edit_of("sub")}; });
}

TEST_F(Rules, TraceOnly) {
  edit_function();
  step_runs_if([&] { recording().covers |= evidence::kTraceOnly; });
}

TEST_F(Rules, OtherTarget) {
  edit_function();
  step_runs_if([&] { recording().target = "h100"; });
}

TEST_F(Rules, RecordedOnOtherBackend) {
  edit_function();
  step().backend = "cuda";
  step_runs_if([&] { recording().launched = kRocmKernels; });
}

TEST_F(Rules, OtherVariant) {
  edit_function();
  step_runs_if([&] { recording().variant = "2"; });
}

TEST_F(Rules, TwoRecordings) {
  edit_function();
  step_runs_if([&] { recording(record("unit")).launched = kRocmKernels; });
}

}  // namespace
}  // namespace whittle::test
