#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, CommitMissing) {
  edit_function();
  step_runs_if([&] { drifts.erase("base"); });
}

TEST_F(Rules, CommitTooOld) {
  edit_function();
  step_runs_if([&] { drifts["base"].time -= kMonth; });
}

TEST_F(Rules, RunTooOld) {
  edit_function();
  step_runs_if([&] { recording().made_time = kNow - kMonth; });
}

TEST_F(Rules, StepDrifted) {
  edit_function();
  drift().files = {edit_of("sub")};
  step_runs_if([&] { entered(kUnit, "sub"); });
}

TEST_F(Rules, TestDrifted) {
  edit_function();
  drift().files = {edit_of("sub")};
  entered(kUnit, "sub");
  test_runs_if([&] { entered(kUnit, "sub", 0); });
}

TEST_F(Rules, DriftMayReach) {
  edit_function_after_drift();
  step_runs_if([&] { file().could_use->set(kUnit); });
}

TEST_F(Rules, ReachIsHandedOn) {
  edit_function_after_drift();
  file().could_use->set(kBitOfSecondTest);
  test_runs_if([&] { recording().suite->tests[1].leaves = evidence::Leaves::State; });
}

TEST_F(Rules, DriftMayReachAnyFile) {
  edit_function_after_drift();
  test_runs_if([&] { file().could_use.reset(); });
}

TEST_F(Rules, DriftedFileRead) {
  edit_function_after_drift();
  drift().files.push_back({{"run.sh"}});
  step_runs_if([&] { saw(kUnit, Fact::Read, "run.sh"); });
}

TEST_F(Rules, JobDrifted) {
  edit_function_after_drift();
  step_runs_if([&] { drift().redefined = {"unit"}; });
}

TEST_F(Rules, DriftNotKnownToPass) {
  edit_function_after_drift();
  step_runs_if([&] { request.is_recorded = true; });
}

TEST_F(Rules, ProducerOfOtherCommit) {
  edit_function();
  comes_after(kUnit, kBuild);
  drift().files = {edit_of("sub")};
  step_runs_if([&] { recording(kBuild).commit = "earlier"; });
}

TEST_F(Rules, TestDidNotPass) {
  edit_function();
  test_runs_if([&] { recording().suite->tests[0].passed = false; });
}

TEST_F(Rules, MapCommitMissing) {
  map_is_outdated_if([&] { drifts.erase("base"); });
}

TEST_F(Rules, MapSourceDrifted) {
  map_is_outdated_if([&] { drift().files[0].builds.emplace_back(); });
}

TEST_F(Rules, MapLacksNewSource) {
  drift().files = {{{"src/new.cu"}, lang::FileKind::Compiled}};
  map_is_outdated_if([&] { drift().files[0].change.before = EntryKind::None; });
}

TEST_F(Rules, MapImageDrifted) {
  map_is_outdated_if([&] { drift().images = image_that_copies("docs"); });
}

TEST_F(Rules, MapConfigDrifted) {
  map_is_outdated_if([&] { drift().config_files = {"docs/a.md"}; });
}

TEST_F(Rules, MapCiScriptDrifted) {
  map_is_outdated_if([&] {
    drift().ci_uses["docs/a.md"] = {select::CiScriptUse::Kind::Certain, ""};
  });
}

TEST_F(Rules, MapBuildFileDrifted) {
  map_is_outdated_if([&] { config.run_all = paths("docs/"); });
}

}  // namespace
}  // namespace whittle::test
