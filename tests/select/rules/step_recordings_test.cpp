#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, ReadByLintStep) {
  edit_data();
  step_runs_if([&] { step(kBuild).options.gate = true; });
}

TEST_F(Rules, ReadWithWholeTree) {
  edit_data();
  step_runs_if([&] { recording(kBuild).read_most_files = true; });
}

TEST_F(Rules, MapFlawed) {
  edit_kernel();
  step_runs_if([&] { map().problem = "an object is missing"; });
}

TEST_F(Rules, MapExpired) {
  edit_kernel();
  declares(kUnit, "tests/");
  image_copies("src");
  file().builds[0].code_changed = false;
  map().commit = "earlier";
  step_runs_if([&] { drifts["earlier"].time -= kMonth; });
}

TEST_F(Rules, MapOfOtherTarget) {
  edit_kernel();
  step_runs_if([&] { map().target = "h100"; });
}

}  // namespace
}  // namespace whittle::test
