#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, ImageUsersUnknown) {
  edit_undeclared_file();
  image.built_by = {"build"};
  image_copies("docs");
  step_runs_if([&] {
    image.built_by.clear();
    image_copies("docs");
  });
}

TEST_F(Rules, AfterImageBuilder) {
  edit_undeclared_file();
  image.built_by = {"build"};
  image_copies("docs");
  step_runs_if([&] { step().order.upstream.set(kBuild); });
}

TEST_F(Rules, AfterImageUser) {
  edit_undeclared_file();
  image.built_by = {"build"};
  image_copies("docs");
  step(kOther).options.image = "ci";
  step_runs_if([&] { comes_after(kUnit, kOther); });
}

TEST_F(Rules, NewImageInput) {
  edit("tools/run.sh");
  image.built_by = {"build"};
  image_copies("tools");
  step_runs_if([&] { change.old_images = image_that_copies("other"); });
}

TEST_F(Rules, GuessedImageInput) {
  edit("vendor").change.after = EntryKind::Submodule;
  image.built_by = {"build"};
  image.inputs = paths("vendor/*.h");
  image_copies("other");
  step_runs_if([&] {
    image.inputs = paths("**/*.h");
    image_copies("other");
  });
}

}  // namespace
}  // namespace whittle::test
