#include "select/rules/world.h"

namespace whittle::test {
namespace {

TEST_F(Rules, RecordingUnusable) {
  edit_kernel();
  file().builds[0].device = false;
  step_runs_if([&] { recording().problem = "its job failed"; });
}

TEST_F(Rules, CiMayReadFile) {
  edit_function();
  step_runs_if([&] {
    change.ci_uses[file().change.path] = {select::CiScriptUse::Kind::Possible, ""};
  });
}

TEST_F(Rules, Unmapped) {
  edit_kernel();
  step_runs_if([&] { map().target = "h100"; });
}

TEST_F(Rules, OtherMapIncomplete) {
  edit_kernel();
  add_map();
  step_runs_if([&] { draft.maps.back().problem = "an object is missing"; });
}

TEST_F(Rules, MapOfOtherCommit) {
  edit_kernel();
  step_runs_if([&] { map().commit = "earlier"; });
}

TEST_F(Rules, LaunchedOnOtherBackend) {
  edit_kernel();
  step_runs_if([&] { recording().launched |= kRocmKernels; });
}

TEST_F(Rules, KernelsNotRecorded) {
  edit_kernel();
  step_runs_if([&] { recording().covers = kFiles; });
}

TEST_F(Rules, HostCodeNotRecorded) {
  edit_kernel();
  file().builds[0].host = true;
  step_runs_if([&] { recording().covers = kCudaKernels; });
}

TEST_F(Rules, HostCodeUntraceable) {
  edit_kernel();
  step_runs_if([&] { file().builds[0].host_untraceable = true; });
}

TEST_F(Rules, MappedBuildUnused) {
  edit_kernel();
  step_runs_if([&] { recording().launched = 0; });
}

TEST_F(Rules, ComparedBuildUnused) {
  edit_build_file_and_compare();
  declares(kUnit, "CMakeLists.txt");
  step_runs_if([&] { recording().launched = 0; });
}

TEST_F(Rules, SourceIsNotData) {
  edit_data();
  step_runs_if([&] { file().file_kind = lang::FileKind::Compiled; });
}

TEST_F(Rules, UnreadButDeclared) {
  edit_unread_picture();
  step_runs_if([&] { declares(kUnit, "assets/"); });
}

TEST_F(Rules, UnreadLink) {
  edit_unread_picture();
  step_runs_if([&] { file().change.after = EntryKind::Symlink; });
}

TEST_F(Rules, UnreadWithoutSingleTests) {
  edit_unread_picture();
  step_runs_if([&] { config.tests = false; });
}

TEST_F(Rules, UnreadSource) {
  edit_unread_picture();
  step_runs_if([&] { file().file_kind = lang::FileKind::Compiled; });
}

TEST_F(Rules, UnreadOfUnknownKind) {
  edit_unread_picture();
  step_runs_if([&] { config.data = {}; });
}

TEST_F(Rules, DeclaredData) {
  edit_data();
  step_runs_if([&] { declares(kUnit, "data/"); });
}

TEST_F(Rules, BuiltElsewhere) {
  edit_unread_picture();
  step_runs_if([&] { saw(kUnit, Fact::BuiltElsewhere, "", "libfast.so"); });
}

TEST_F(Rules, FilesNotRecorded) {
  edit_function();
  step_runs_if([&] { recording().covers = kCudaKernels; });
}

TEST_F(Rules, ProducerUnknown) {
  edit_function();
  step_runs_if([&] { step().order.unknown_producer = true; });
}

TEST_F(Rules, ProducerNotCovered) {
  edit_function();
  comes_after(kUnit, kBuild);
  step_runs_if([&] { recording(kBuild).covers = kCudaKernels; });
}

TEST_F(Rules, BuilderNotCovered) {
  edit_build_file_and_compare();
  saw(kUnit, Fact::Received, "build", evidence::kShipped);
  step_runs_if([&] { recording(kBuild).covers = kCudaKernels; });
}

TEST_F(Rules, ModuleOfOtherPackage) {
  edit("src/tpu.py").file_kind = lang::FileKind::Module;
  saw(kUnit, Fact::Imported, "src/");
  declares(kUnit, "**");
  step_runs_if([&] { file().change.path = "tools/generate.py"; });
}

}  // namespace
}  // namespace whittle::test
