#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, FullRun) {
  edit_function();
  step_runs_if([&] { request.run_everything = {{select::Code::Requested, "", "asked"}}; });
}

TEST_F(Rules, NotKnownToPass) {
  edit_undeclared_file();
  request.base_may_have_failed = true;
  step_runs_if([&] { recording().problem = "its job failed"; });
}

TEST_F(Rules, NewFilter) {
  edit_undeclared_file();
  step().options.optional = true;
  pipeline::Pipeline& was = old_pipeline();
  step_runs_if([&] { was.steps[kUnit].options.optional = false; });
}

TEST_F(Rules, NeededByRunningStep) {
  edit_undeclared_file();
  step_runs_if([&] { step(kBuild).order.depends_on.set(kUnit); });
}

TEST_F(Rules, BeforeWait) {
  edit_undeclared_file();
  step_runs_if([&] { comes_after(kBuild, kUnit); });
}

TEST_F(Rules, LegOfRunningJob) {
  edit_undeclared_file();
  step().is_leg = step(kBuild).is_leg = true;
  step_runs_if([&] { step().job = "build"; });
}

}  // namespace
}  // namespace whittle::test
