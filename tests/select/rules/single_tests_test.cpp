#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, SuiteFlawed) {
  edit_function();
  test_runs_if([&] { recording().suite->problem = "tests ran in threads"; });
}

TEST_F(Rules, TestsOfUnusableRecording) {
  edit_undeclared_file();
  test_runs_if([&] { step().work.unseen = pipeline::Work::NotRecorded::Plugin; });
}

TEST_F(Rules, CoverageDataUsedLater) {
  edit_function();
  comes_after(kOther, kUnit);
  test_runs_if([&] { saw(kUnit, Fact::ModuleLoaded, "coverage.collector"); });
}

TEST_F(Rules, ProducerFailed) {
  edit_function();
  comes_after(kUnit, kBuild);
  test_runs_if([&] { recording(kBuild).problem = "its job failed"; });
}

TEST_F(Rules, ProducerHitRunsAllTests) {
  edit_function();
  comes_after(kUnit, kBuild);
  entered(kUnit, "add");
  test_runs_if([&] { entered(kBuild, "add"); });
}

TEST_F(Rules, HitButNotCovered) {
  edit_undeclared_file();
  read_by(kUnit);
  test_runs_if([&] { saw(kUnit, Fact::BuiltElsewhere, "", "libfast.so"); });
}

TEST_F(Rules, TestWritesOutput) {
  edit_function();
  comes_after(kOther, kUnit);
  test_runs_if([&] { saw(kUnit, Fact::Wrote, "", "", 0); });
}

}  // namespace
}  // namespace whittle::test
