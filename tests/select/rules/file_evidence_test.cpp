#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, StepHit) {
  edit_function();
  step_runs_if([&] { entered(kUnit, "add"); });
}

TEST_F(Rules, TestHit) {
  edit_function();
  entered(kUnit, "add");
  test_runs_if([&] { entered(kUnit, "add", 0); });
}

TEST_F(Rules, HitInOtherRecording) {
  edit_function();
  const size_t trace = record("unit");
  recording(trace).covers |= evidence::kTraceOnly;
  test_runs_if([&] { entered(trace, "add"); });
}

TEST_F(Rules, ProducerHit) {
  edit_function();
  comes_after(kUnit, kBuild);
  step_runs_if([&] { entered(kBuild, "add"); });
}

TEST_F(Rules, ProducerDerivedOutput) {
  edit_kernel();
  comes_after(kUnit, kBuild);
  read_by(kBuild);
  saw(kBuild, Fact::Compiled, "src/scale.cu");
  step_runs_if([&] { saw(kUnit, Fact::Received, "build", evidence::kDerived); });
}

TEST_F(Rules, ProducerBuildUnused) {
  edit_kernel();
  comes_after(kUnit, kBuild);
  read_by(kBuild);
  saw(kBuild, Fact::Compiled, "src/scale.cu");
  declares(kUnit, "tests/");
  step_runs_if([&] { recording().launched = 0; });
}

TEST_F(Rules, ProducerDidMoreThanCompile) {
  edit_kernel();
  comes_after(kUnit, kBuild);
  read_by(kBuild);
  saw(kBuild, Fact::Compiled, "src/scale.cu");
  step_runs_if([&] { draft.facts.at(Fact::Compiled, "src/scale.cu").clear(); });
}

TEST_F(Rules, ProducerPackageUnused) {
  edit_function();
  comes_after(kUnit, kBuild);
  read_by(kBuild);
  step_runs_if([&] { draft.facts.at(Fact::Imported, "src/").clear(); });
}

TEST_F(Rules, OutputOutsideBuildDiff) {
  edit_build_file_and_compare();
  read_by(kBuild);
  step_runs_if([&] { saw(kUnit, Fact::Received, "build", evidence::kShipped); });
}

TEST_F(Rules, RunAllFileOutsideBuildDiff) {
  edit_build_file_and_compare();
  file().change.path = "pyproject.toml";
  file().by_key = config.tests = true;
  read_by(kBuild);
  step_runs_if([&] { config.run_all = paths("pyproject.toml"); });
}

}  // namespace
}  // namespace whittle::test
