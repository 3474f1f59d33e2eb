#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, StepRedefined) {
  edit_undeclared_file();
  step_runs_if([&] { change.redefined = {"unit"}; });
}

TEST_F(Rules, ProducerMustRun) {
  edit_undeclared_file();
  comes_after(kUnit, kBuild);
  step_runs_if([&] { change.redefined = {"build"}; });
}

TEST_F(Rules, AlwaysRuns) {
  edit_undeclared_file();
  step_runs_if([&] { step().options.always = true; });
}

TEST_F(Rules, TestAlwaysRuns) {
  edit_undeclared_file();
  step_runs_if([&] { step().options.always_tests = {"tests/test_net.py"}; });
}

TEST_F(Rules, ReadsHistory) {
  edit_undeclared_file();
  step_runs_if([&] { saw(kUnit, Fact::History, "", "git log"); });
}

TEST_F(Rules, ConfigEdited) {
  edit_undeclared_file();
  step_runs_if([&] { change.config_files = {"docs/a.md"}; });
}

TEST_F(Rules, RunAllPattern) {
  edit_undeclared_file();
  step_runs_if([&] { config.run_all = paths("docs/"); });
}

TEST_F(Rules, UserRunAllPattern) {
  edit("pyproject.toml").by_key = true;
  config.run_all = paths("pyproject.toml");
  config.tests = true;
  step_runs_if([&] { config.user_run_all = config.run_all; });
}

TEST_F(Rules, InstallMayFail) {
  edit("uv.lock").by_key = true;
  config.run_all = paths("uv.lock");
  config.tests = true;
  step_runs_if([&] { file().packages.emplace(); });
}

TEST_F(Rules, PackageChanged) {
  edit("uv.lock").by_key = true;
  file().packages = {"pyyaml"};
  config.run_all = paths("uv.lock");
  saw(kUnit, Fact::Installed, "", "environment pyyaml==6 yaml");
  test_runs_if([&] { saw(kUnit, Fact::Reached, "", "yaml"); });
}

TEST_F(Rules, CiReadsFile) {
  edit_undeclared_file();
  step_runs_if([&] {
    change.ci_uses[file().change.path] = {select::CiScriptUse::Kind::Certain, ""};
  });
}

TEST_F(Rules, CiLikelyReadsFile) {
  edit_undeclared_file();
  step_runs_if([&] {
    change.ci_uses[file().change.path] = {select::CiScriptUse::Kind::Likely, ""};
  });
}

TEST_F(Rules, ImageInputEdited) {
  edit_undeclared_file();
  image_copies("other");
  step_runs_if([&] { image_copies("docs"); });
}

TEST_F(Rules, ImageNamesFile) {
  edit_kernel();
  image_copies("src");
  step_runs_if([&] { image_copies("src/scale.cu"); });
}

TEST_F(Rules, ImageCompilesFile) {
  edit_kernel();
  image.built_by = {"unit"};
  image_copies("src");
  file().builds[0].code_changed = false;
  step_runs_if([&] { file().builds[0].code_changed = true; });
}

TEST_F(Rules, ImageCodeNotFollowed) {
  edit_kernel();
  declares(kUnit, "tests/");
  image_copies("src");
  step_runs_if([&] { recording().covers = kFiles; });
}

TEST_F(Rules, WatchedPath) {
  edit_undeclared_file();
  step_runs_if([&] { step().options.watch = paths("docs/"); });
}

TEST_F(Rules, SetUpNamesFile) {
  edit_undeclared_file();
  step_runs_if([&] { step().paths.set_up_with = named("docs/a.md"); });
}

TEST_F(Rules, SetUpReadsFile) {
  edit_undeclared_file();
  step_runs_if([&] { step().paths.set_up_reads = {paths("docs/")}; });
}

TEST_F(Rules, KernelNeverLaunched) {
  edit_kernel();
  file().builds[0].kernels = {{"scale", {"scale"}}};
  saw(kOther, Fact::Launched, "scale");
  step_runs_if([&] { draft.facts.at(Fact::Launched, "scale").clear(); });
}

TEST_F(Rules, ProducerRanRebuiltCode) {
  edit_build_file_and_compare();
  comes_after(kUnit, kOther);
  build_diff->difference.touches = {{Fact::Launched, "scale", "", "launched scale"}};
  saw(kUnit, Fact::Launched, "scale");
  test_runs_if([&] { saw(kOther, Fact::Launched, "scale"); });
}

TEST_F(Rules, BuildFileOfOtherImage) {
  edit_packages_of_other_image("CMakeLists.txt");
  step_runs_if([&] { config.build_files = paths("CMakeLists.txt"); });
}

TEST_F(Rules, InstallsBesideImage) {
  edit_packages_of_other_image("requirements.txt");
  recording().problem = "it failed";
  step_runs_if([&] { step().work.command = "pip install ."; });
}

TEST_F(Rules, BuildFileSeen) {
  edit("Makefile");
  config.run_all = config.build_files = paths("Makefile");
  recording().covers |= evidence::kPythonStatements;
  saw(kUnit, Fact::Trait, evidence::kRanPytest);
  saw(kUnit, Fact::Installed, "", "environment pyyaml==6 yaml");
  test_runs_if([&] { saw(kUnit, Fact::LookedFor, "Makefile"); });
}

TEST_F(Rules, PackagesNotCompared) {
  edit("uv.lock");
  config.run_all = paths("uv.lock");
  recording().covers |= evidence::kPythonStatements;
  saw(kUnit, Fact::Trait, evidence::kRanPytest);
  saw(kUnit, Fact::Installed, "", "environment pyyaml==6 yaml");
  test_runs_if([&] { saw(kUnit, Fact::Reached, "", "*"); });
}

TEST_F(Rules, ProjectInstalled) {
  edit("pyproject.toml");
  config.run_all = paths("pyproject.toml");
  recording().covers |= evidence::kPythonStatements;
  saw(kUnit, Fact::Trait, evidence::kRanPytest);
  saw(kUnit, Fact::Installed, "", "environment pyyaml==6 yaml");
  test_runs_if([&] { saw(kUnit, Fact::Installed, "", "environment shop==local shop"); });
}

TEST_F(Rules, BuildDriftReachesProducts) {
  edit_function();
  drift().files = {{{"CMakeLists.txt"}}};
  config.run_all = paths("CMakeLists.txt");
  saw(kUnit, Fact::Trait, evidence::kRanPytest);
  config.inert = paths("CMakeLists.txt");
  test_runs_if([&] { saw(kUnit, Fact::BuiltElsewhere, "", "libops.so"); });
}

}  // namespace
}  // namespace whittle::test
