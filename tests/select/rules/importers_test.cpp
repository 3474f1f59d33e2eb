#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, ImportMayAct) {
  edit_table("src/table.py", {kBuild, kUnit});
  step_runs_if([&] { file().can_only_raise = false; });
}

TEST_F(Rules, ImporterOfOtherEnvironment) {
  edit_table("src/table.py", {kBuild, kUnit});
  step_runs_if([&] { step().options.image = "other"; });
}

TEST_F(Rules, ImporterDrifted) {
  edit_table("src/table.py", {kBuild, kUnit});
  file().could_use.emplace();
  drift().files = {edit_of("sub")};
  for (const size_t who : {kBuild, kUnit}) saw(who, Fact::Imported, "src/calc.py");
  step_runs_if([&] { entered(kBuild, "sub"); });
}

TEST_F(Rules, ImporterOfOtherModule) {
  edit_table("src/table.py", {kBuild, kUnit});
  step_runs_if([&] { edit_table("src/more.py", {kUnit}); });
}

}  // namespace
}  // namespace whittle::test
