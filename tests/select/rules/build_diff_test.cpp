#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, BuilderNotCompared) {
  edit_build_file_and_compare();
  step_runs_if([&] { add_map().backend = "rocm"; });
}

TEST_F(Rules, BuilderWithoutMap) {
  edit_build_file_and_compare();
  step_runs_if([&] { step(kOther).options.map = {"out"}; });
}

TEST_F(Rules, DiffWithoutFiles) {
  edit_build_file_and_compare();
  step_runs_if([&] { recording().covers = kCudaKernels; });
}

TEST_F(Rules, DiffOfOtherTarget) {
  edit_build_file_and_compare();
  step(kBuild).target = step().target = map().target = "h100";
  step_runs_if([&] { step().target = "a100"; });
}

TEST_F(Rules, DiffLacksBuild) {
  edit_build_file_and_compare();
  step(kBuild).target = step().target = map().target = "h100";
  step_runs_if([&] { add_map(); });
}

TEST_F(Rules, DiffOfUntrustedMap) {
  edit_build_file_and_compare();
  step_runs_if([&] { map().problem = "an object is missing"; });
}

TEST_F(Rules, DiffOfOtherCommit) {
  edit_build_file_and_compare();
  step_runs_if([&] { map().commit = "earlier"; });
}

TEST_F(Rules, DiffWithoutKernels) {
  edit_build_file_and_compare();
  step_runs_if([&] { recording().covers = kFiles; });
}

TEST_F(Rules, DiffOfOtherBackend) {
  edit_build_file_and_compare();
  step_runs_if([&] { recording().launched |= kRocmKernels; });
}

}  // namespace
}  // namespace whittle::test
