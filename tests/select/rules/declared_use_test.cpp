#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, DeclaresPath) {
  edit_undeclared_file();
  step_runs_if([&] { declares(kUnit, "docs/"); });
}

TEST_F(Rules, NamesPath) {
  edit_undeclared_file();
  step_runs_if([&] { step().paths.named = named("cat docs/a.md"); });
}

TEST_F(Rules, DeclaresNoPaths) {
  edit_undeclared_file();
  step_runs_if([&] { step().paths.declared.reset(); });
}

TEST_F(Rules, ProducerNamesFile) {
  edit_undeclared_file();
  comes_after(kUnit, kBuild);
  step_runs_if([&] { step(kBuild).paths.named = named("cat docs/a.md"); });
}

TEST_F(Rules, UnaccountedFile) {
  edit_undeclared_file();
  step_runs_if([&] { declares(kBuild, "tools/"); });
}

TEST_F(Rules, NewlyDeclared) {
  edit_undeclared_file();
  pipeline::Pipeline& was = old_pipeline();
  step_runs_if([&] { was.steps[kBuild].paths.declared = {paths("tools/")}; });
}

TEST_F(Rules, NewlyLinked) {
  edit("tools/run.sh").change.aliases = {"docs/link/run.sh"};
  edit("docs/new");
  step_runs_if([&] { change.files.back().change.after = EntryKind::Symlink; });
}

TEST_F(Rules, NewlyInPipeline) {
  edit("ci/steps.yml");
  change.pipeline_files = {"ci/steps.yml"};
  pipeline::Pipeline& was = old_pipeline();
  was.files = {"ci/steps.yml"};
  step_runs_if([&] { was.files.clear(); });
}

TEST_F(Rules, DeclaredByDisabledStep) {
  edit_undeclared_file();
  step_runs_if([&] { step(kBuild).disabled = true; });
}

TEST_F(Rules, DeclaredByLintPattern) {
  edit_undeclared_file();
  declares(kBuild, "**/*.md");
  step_runs_if([&] { step(kBuild).options.gate = true; });
}

TEST_F(Rules, SparedPathIsLinked) {
  edit_undeclared_file();
  step().paths.declared.reset();
  step().paths.spared = paths("docs/");
  step_runs_if([&] { file().change.aliases = {"src/a.md"}; });
}

}  // namespace
}  // namespace whittle::test
