// Made-up inputs for select::decide, with no git and no compiler.
//
// A rule's test starts from a change for which `unit` is skipped, and then changes the one fact
// that the rule is about. It bears the rule's name, which is how .ci/check-rules finds it.
#pragma once

#include <gtest/gtest.h>

#include "evidence/format.h"
#include "select/freshness.h"
#include "select/select.h"
#include "support/files_in_memory.h"

namespace whittle::test {

using evidence::Fact;
using evidence::kCudaKernels;
using evidence::kFiles;
using evidence::kRocmKernels;

// Three steps in no order. Each has a usable recording of the base, with two tests that passed.
class Rules : public testing::Test {
 protected:
  // A step's index is also that of its recording.
  static constexpr size_t kBuild = 0;
  static constexpr size_t kUnit = 1;
  static constexpr size_t kOther = 2;
  static constexpr size_t kBitOfSecondTest = 17;  // of `unit`; each recording's tests start a byte
  static constexpr int64_t kNow = 2'000'000'000;
  static constexpr int64_t kMonth = 30 * 86400;
  using OneFact = std::function<void()>;

  Rules() {
    for (const auto& [key, declared] :
         {std::pair{"build", "docs/"}, {"unit", "src/"}, {"other", "other/"}}) {
      pipeline.index[key] = pipeline.steps.size();
      pipeline::Step& added = pipeline.steps.emplace_back();
      added.job = added.key = key;
      added.paths.declared = {paths(declared)};
      record(key);
    }
    draft.commit = "base";
    drifts["base"].time = drifts["earlier"].time = kNow;
    image.name = "ci";
    image.dockerfile = "Dockerfile";
  }

  // Each of these expects a skip, makes the fact true, and then expects no skip.

  void step_runs_if(const OneFact& fact) {
    only_skipped_without(
        fact, [](const select::Inputs& in) { return !select::decide(in).steps[kUnit].starts(); });
  }
  // The first test of `unit`.
  void test_runs_if(const OneFact& fact) {
    config.tests = true;
    only_skipped_without(fact, [](const select::Inputs& in) {
      const auto tests = select::decide(in).steps[kUnit].tests;
      return tests && tests->left_out.test(0);
    });
  }
  // A map that is out of date allows no skip once `collect` has carried it on.
  void map_is_outdated_if(const OneFact& fact) {
    add_map();
    drift().files.push_back({{"docs/a.md"}});
    only_skipped_without(fact,
                         [](const select::Inputs& in) { return select::outdated(in, 0).empty(); });
  }

  // Changes for which `unit` is skipped.

  // Only `build` declares the file.
  void edit_undeclared_file() { edit("docs/a.md"); }
  // `unit` declares and imports the module, and never entered `add`.
  void edit_function() {
    change.files.push_back(edit_of("add"));
    for (const size_t who : {kUnit, kOther}) {
      for (const char* imported : {"src/calc.py", "src/"}) saw(who, Fact::Imported, imported);
    }
  }
  // These steps import the module, and none of their tests uses it.
  void edit_table(const char* path, std::initializer_list<size_t> importers) {
    config.tests = true;
    change.files.push_back(
        {{path}, lang::FileKind::Module, {{Fact::Imported, path, "", "imported it"}}});
    change.files.back().can_only_raise = true;
    for (const size_t who : importers) draft.facts.at(Fact::Imported, path).set(who);
  }
  // Main has edited a function that both of its tests entered, and which cannot lead to `add`.
  void edit_function_after_drift() {
    edit_function();
    file().could_use.emplace();
    drift().files = {edit_of("sub")};
    for (const size_t test : {0U, 1U}) entered(kUnit, "sub", test);
  }
  // Only the image of `other` copies the list. `build` makes that of `unit`.
  void edit_packages_of_other_image(const char* path) {
    edit(path);
    config.run_all = paths(path);
    image.built_by = {"other"};
    image_copies(path);
    image.built_by = {"build"};
    config.images->push_back(image);
    change.images.push_back(image_that_copies("docs").front());
    change.old_images = change.images;
    step().order.upstream.set(kBuild);
  }
  // `unit` declares the source, and launched only other kernels of its build.
  void edit_kernel() {
    add_map();
    edit("src/scale.cu").file_kind = lang::FileKind::Compiled;
    file().touches.push_back({Fact::Launched, "scale", "", "launched scale", 0});
    file().builds.push_back({.code_changed = true, .device = true});
  }
  // Nobody declares the file, and only `build` read it.
  void edit_data() {
    edit("data/rates.json");
    read_by(kBuild);
  }
  // Nobody declares the file or read it, and single tests are selected.
  void edit_unread_picture() {
    edit("assets/logo.png");
    config.data = paths("**/*.png");
    config.tests = true;
  }
  // It would run everything, but `build` made the same binaries as before.
  void edit_build_file_and_compare() {
    add_map();
    edit("CMakeLists.txt");
    config.run_all = config.build_files = paths("CMakeLists.txt");
    comes_after(kUnit, kBuild);
    step(kBuild).options.map = {"out"};
    build_diff->maps.set(0);
    change.build_diff = build_diff;
  }

  // Parts of the world.

  static PathSet paths(const char* glob) { return {{PathPattern::glob(glob)}, {}}; }
  static pipeline::Mentions named(const char* script) { return {script, "", ""}; }
  static lang::FileImpact edit_of(const std::string& function) {
    return {{"src/calc.py"},
            lang::FileKind::Module,
            {{Fact::EnteredPython, "src/calc.py", function, "entered " + function}}};
  }
  pipeline::Step& step(size_t index = kUnit) { return pipeline.steps[index]; }
  evidence::Recording& recording(size_t index = kUnit) { return draft.recordings[index]; }
  evidence::BuildMap& map() { return draft.maps.front(); }
  lang::FileImpact& file() { return change.files.front(); }
  select::ChangeSet& drift() { return drifts["base"].changes; }
  lang::FileImpact& edit(const char* path) {
    return change.files.emplace_back(lang::FileImpact{{path}});
  }
  void declares(size_t who, const char* glob) { step(who).paths.declared = {paths(glob)}; }
  void comes_after(size_t who, size_t producer) {
    step(who).order.upstream.set(producer);
    step(who).order.producers.set(producer);
  }
  size_t record(const std::string& key) {
    draft.test_ids[draft.recordings.size()] = {"first", "second"};
    evidence::Recording& added = draft.recordings.emplace_back();
    added.step = key;
    added.made_at = added.commit = "base";
    added.covers = kFiles | kCudaKernels;
    added.launched = kCudaKernels;
    added.suite.emplace().tests = {{1, 10, true}, {2, 10, true}};
    return draft.recordings.size() - 1;
  }
  // Its second test saw it, unless another is given.
  void saw(size_t who, Fact fact, std::string_view subject, std::string_view name = "",
           size_t test = 1) {
    draft.facts.at(fact, subject, name).set(who);
    draft.test_facts.add(who, fact, subject, name, Bitmap::range(test, test + 1));
  }
  void entered(size_t who, const char* function, size_t test = 1) {
    saw(who, Fact::EnteredPython, "src/calc.py", function, test);
  }
  void read_by(size_t who) {
    file().touches.push_back({Fact::Read, file().change.path, "", "read it"});
    saw(who, Fact::Read, file().change.path);
  }
  evidence::BuildMap& add_map() {
    evidence::BuildMap& added = draft.maps.emplace_back();
    added.backend = "cuda";
    added.commit = "base";
    return added;
  }
  docker::Images image_that_copies(const std::string& source) const {
    const FilesInMemory tree({{"Dockerfile", "FROM debian\nCOPY " + source + " /in/\n"}});
    return {std::make_shared<const docker::DockerImage>(image, tree)};
  }
  void image_copies(const std::string& source) {
    config.images = {image};
    change.old_images = change.images = image_that_copies(source);
  }
  // A copy of the pipeline, as that of the base.
  pipeline::Pipeline& old_pipeline() {
    const auto copy = std::make_shared<pipeline::Pipeline>(pipeline);
    before = change.old_pipeline = copy;
    return *copy;
  }

  config::Config config;
  config::ImageSpec image;
  pipeline::Pipeline pipeline;
  evidence::EvidenceBuilder draft;
  select::RunRequest request{.variant = std::string(evidence::kDefaultVariant)};
  select::ChangeSet change;
  std::map<std::string, select::Drift> drifts;
  std::shared_ptr<const pipeline::Pipeline> before;
  std::shared_ptr<select::BuildDiff> build_diff = std::make_shared<select::BuildDiff>();

 private:
  void only_skipped_without(const OneFact& fact, bool (*skips)(const select::Inputs&)) {
    const auto skipped = [&] {
      const evidence::Evidence evidence = evidence::decode(evidence::encode(draft));
      return skips({config, pipeline, request, &evidence, change, before, drifts, kNow});
    };
    ASSERT_TRUE(skipped()) << "it runs even without the fact";
    fact();
    // .ci/check-rules looks for these words.
    EXPECT_FALSE(skipped()) << "the work is still skipped";
  }
};

}  // namespace whittle::test
