#include <gtest/gtest.h>

#include "support/gpu_project.h"

namespace whittle::test {
namespace {

// `more` ends the step `attention`. The step `lint` makes every file known.
Files area(const std::string& more, const std::string& index = "") {
  return {{".whittle.yaml", "pipeline: [.buildkite/ci_config.yaml]\nimages: {}"},
          {".buildkite/ci_config.yaml", "job_dirs: [.buildkite/areas]\n" + index},
          {".buildkite/areas/all.yaml",
           "steps:\n- {label: Lint, commands: [t], source_file_dependencies: [v/]}\n"
           "- label: Attention\n  commands: [t]\n  source_file_dependencies: [v/own]\n" +
               more}};
}

Keys runs(const Sandbox& repo, const std::string& path) {
  Keys keys = repo.runs_for({{path, "1"}});
  keys.erase("lint");
  return keys;
}

TEST(Vllm, EachDeviceAndVariantIsAJobWithPathsOfItsOwn) {
  const Sandbox repo(area(R"(  devices:
    h100:
    h200_35gb: {source_file_dependencies: [v/big], variants: {fp8: {source_file_dependencies: [v/fp8]}}}
    mi300_1: {source_file_dependencies: [v/rocm]}
    mi355_4: {same_as: mi300_1, key: newest}
)"));
  EXPECT_EQ(runs(repo, "v/own"),
            (Keys{"attention", "attention-h200", "attention-h200-fp8", "amd-attention", "newest"}));
  EXPECT_EQ(runs(repo, "v/big"), (Keys{"attention-h200", "attention-h200-fp8"}));
  EXPECT_EQ(runs(repo, "v/fp8"), Keys{"attention-h200-fp8"});
  EXPECT_EQ(runs(repo, "v/rocm"), (Keys{"amd-attention", "newest"}));
}

TEST(Vllm, AKernelThatNoStepLaunchesRunsOnlyTheStepsThatNameItsFile) {
  Sandbox repo(
      merged(area("", "run_all_patterns: [v/]\n"),
             {{"v/own/k.cu", "__global__ void used() {}\n__global__ void rare() { 1; }\n"}}));
  repo.base = repo.edit(".buildkite/areas/all.yaml", "[v/]", "[w/]");
  KernelEvidence{{{"v/own/k.cu", {"_Z4rarev", "_Z4usedv"}, {}}},
                 {{"lint", {"_Z4usedv"}}, {"attention", {"_Z4usedv"}}}}
      .publish(repo);
  EXPECT_EQ(repo.runs_for("v/own/k.cu", "1;", "2;"), Keys{"attention"});
}

TEST(Vllm, EachBackEndHasPatternsThatRunAllOfIt) {
  const Sandbox repo(area("  mirror: {amd: {device: mi300_1}}\n",
                          "amd_run_all_patterns: [v/rocm]\namd_run_all_exclude_patterns: "
                          "[v/rocm_docs]\ncuda_only_run_all_patterns: [v/cuda]"));
  EXPECT_EQ(runs(repo, "v/rocm.py"), Keys{"amd-attention"});
  EXPECT_EQ(runs(repo, "v/rocm_docs"), Keys{});
  EXPECT_EQ(runs(repo, "v/cuda.py"), Keys{"attention"});
}

TEST(Vllm, AKeyThatIsNotKnownRunsWhatItMayConcern) {
  EXPECT_EQ(runs(Sandbox(area("  automatic_shard: true\n")), "v/x"), Keys{});
  for (const Files& files :
       {area("  also_for: [v/x]\n"), area("  devices: {h100: {also_for: [v/x]}}\n"),
        area("also_for: [v/x]\n"), area("", "also_for: [v/x]")}) {
    const Sandbox repo(files);
    repo.commit({{"v/x", "1"}});
    EXPECT_EQ(reason(repo.decide(), "attention"), "always");
    EXPECT_TRUE(contains(repo.decide().warnings.at(0), "'also_for'"));
  }
}

TEST(Vllm, ABuildThatAsksItsGeneratorForEverythingGetsIt) {
  const Sandbox repo(area("- {label: Soak, commands: [t], optional: true}\n"));
  repo.commit({{"v/other", "1"}});
  const std::string all = R"(["lint","attention","soak"])";
  for (const auto& [setting, keys] : std::map<std::string, std::string>{
           {"RUN_ALL=0", R"(["lint"])"},
           {"RUN_ALL=1", R"(["lint","attention"])"},
           {"TORCH_NIGHTLY=1", R"(["lint","attention"])"},
           {"NIGHTLY=1", all},
           {"VLLM_CI_ONLY_STEP_KEYS='[\"soak\"]'", all},
           {"BUILDKITE=true BUILDKITE_PULL_REQUEST_LABELS=ready-run-all-tests", all}})
    EXPECT_EQ(repo.must(setting + " whittle generate --format keys --base " + repo.base), keys);
}

TEST(Vllm, AnOptionalStepThatItsGeneratorStartsIsNotSkipped) {
  const Sandbox repo(area("- {label: Soak, commands: [t], optional: true}\n"));
  repo.commit({{"v/other", "1"}});
  const auto skipped = [&](const std::string& more) {
    repo.write({{"../theirs.yml", "- {key: attention, command: t}\n" + more}});
    return repo.must("whittle generate --apply-to ../theirs.yml --base " + repo.base +
                     " | grep -c skip: || true");
  };
  EXPECT_EQ(skipped("- {key: soak, command: t, depends_on: attention}"), "0");
  EXPECT_EQ(skipped("- {block: Run, key: b}\n- {key: soak, command: t, depends_on: b}"), "1");
}

TEST(Vllm, AnOptionalStepCanAskToRunOnMain) {
  const Sandbox repo(area("  optional: true\n  autorun_on_main: true\n"));
  repo.commit({{"v/own", "1"}});
  const std::string generate =
      " BUILDKITE=true BUILDKITE_BRANCH=main whittle generate --format keys --base " + repo.base;
  EXPECT_EQ(repo.must(generate), R"(["lint","attention"])");
  EXPECT_EQ(repo.must("BUILDKITE_PULL_REQUEST=7" + generate), R"(["lint"])");
}

}  // namespace
}  // namespace whittle::test
