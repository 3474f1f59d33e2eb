#include <gtest/gtest.h>

#include "ci/loader.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

pipeline::Pipeline load(const std::string& text) {
  const config::Config config;
  Warnings warnings;
  return ci::Loader().load(config, {{"p.yml", text}}, DiskTree("/nonexistent"), warnings);
}

Keys producers(const pipeline::Pipeline& pipeline, const std::string& key) {
  Keys keys;
  for (const size_t index : pipeline.find(key)->order.producers.members())
    keys.insert(pipeline.steps[index].key);
  return keys;
}

std::string error_of(const std::string& text) {
  try {
    load(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Pipeline, WaitsBlocksGroupsAndDependenciesOrderTheSteps) {
  const auto pipeline = load(R"(
- {key: a, command: x}
- {key: lint, command: x, whittle: {gate: true}}
- wait
- {key: free, command: x, depends_on: ~}
- group: G
  key: g
  steps: [{key: b, command: x}, wait, {key: c, command: x}]
- {key: beside, command: x}
- input: Ask
- {key: named, command: x, depends_on: [{step: g, allow_failure: true}]}
- block: Go
- {key: last, trigger: deploy}
)");
  EXPECT_EQ(producers(pipeline, "free"), Keys{});
  EXPECT_EQ(producers(pipeline, "b"), Keys{"a"});
  EXPECT_EQ(producers(pipeline, "c"), (Keys{"a", "b"}));
  EXPECT_EQ(producers(pipeline, "beside"), Keys{"a"});
  EXPECT_EQ(producers(pipeline, "named"), (Keys{"a", "b", "c"}));
  EXPECT_EQ(producers(pipeline, "last"), (Keys{"a", "b", "c", "free", "beside", "named"}));
}

TEST(Pipeline, StepsWithoutKeysGetDistinctOnes) {
  const auto pipeline = load(
      "- {label: Unit tests, command: a}\n- {label: Unit tests, command: b}\n- command: make "
      "all\n- {id: unit-tests, command: c}\n");
  Strings keys;
  for (const auto& step : pipeline.steps) keys.push_back(step.key);
  EXPECT_EQ(keys, (Strings{"unit-tests-2", "unit-tests-3", "make-all", "unit-tests"}));
}

TEST(Pipeline, JobsCountShardsAndMatrices) {
  const auto pipeline = load(R"(
- {key: shards, command: x, parallelism: 3}
- {key: list, command: x, matrix: [a, b]}
- key: grid
  command: x
  matrix:
    setup: {os: [a, b], py: [1, 2, 3]}
    adjustments: [{with: {os: a, py: 1}, skip: true}, {with: {os: c, py: 1}}, {with: {os: c, py: 2}}, {with: {os: b, py: 1}, soft_fail: true}]
)");
  EXPECT_EQ(pipeline.find("shards")->work.jobs, 3U);
  EXPECT_EQ(pipeline.find("list")->work.jobs, 2U);
  EXPECT_EQ(pipeline.find("grid")->work.jobs, 7U);
}

TEST(Pipeline, MistakesGiveFileLineAndCause) {
  EXPECT_EQ(error_of("- {key: a, command: x}\n- {key: a, command: y}\n"),
            "p.yml:2: duplicate key 'a', first used at p.yml:1");
  EXPECT_EQ(error_of("- {key: a, depends_on: b}\n- {key: b, depends_on: a}\n"),
            "p.yml:1: dependency cycle: a -> b -> a");
  EXPECT_EQ(error_of("- {key: a, depends_on: b}\n- wait\n- {key: b}\n"),
            "p.yml:1: dependency cycle: a -> b -> a wait -> a");
  EXPECT_EQ(error_of("- {key: a, whittle: {alway: true}}\n"),
            "p.yml:1: unknown key 'alway' in whittle; did you mean 'always'?");
  EXPECT_EQ(error_of("- {group: g, steps: []}\n"), "p.yml:1: a group needs at least one step");
  EXPECT_EQ(error_of("env: {}\n"), "p.yml:1: the pipeline has no 'steps'");
  EXPECT_EQ(error_of("# nothing\n"), "p.yml:1: the pipeline is empty");
}

TEST(Mentions, FindPathsHoweverACommandSpellsThem) {
  const auto names = [](const char* script, const char* path) {
    return pipeline::Mentions(script, "", "").file_or_folder({path}) != nullptr;
  };
  EXPECT_TRUE(names("pytest tests/unit::Case -x", "tests/unit/a.py"));
  EXPECT_TRUE(names("cd tests && pytest test_*.py", "tests/test_a.py"));
  EXPECT_TRUE(names("run --config=./ci/a.yml", "ci/a.yml"));
  EXPECT_TRUE(names("\"$$ROOT\"/tools/run.sh", "tools/run.sh"));
  EXPECT_TRUE(names("docker run img /src/tools/run.sh", "tools/run.sh"));
  EXPECT_TRUE(names("python -m lib.main", "lib/main.py"));
  EXPECT_TRUE(names("pytest suites/${SUITE}.py", "suites/a.py"));
  EXPECT_TRUE(names("cat 'my data/a b.txt'", "my data/a b.txt"));
  EXPECT_FALSE(names("pytest . $$FLAGS", "tests/a.py"));
  EXPECT_FALSE(names("pytest tests/unit", "tests/unit2/a.py"));
}

Files vllm_files() {
  return {{".buildkite/ci_config.yaml",
           "job_dirs: [.buildkite/areas]\nrun_all_patterns: [csrc/]\nrun_all_exclude_patterns: "
           "[csrc/rocm/]\n"},
          {".buildkite/areas/build.yaml",
           "group: Build\nsteps:\n- {label: B, key: image-build, commands: [x]}\n- {label: A, key: "
           "image-build-amd, commands: [x]}\n"},
          {".buildkite/areas/tests.yaml", R"(group: Tests
depends_on: [image-build]
steps:
- label: Math + BLAS (2 GPUs) %N
  device: h100
  source_file_dependencies: [vllm/, "!vllm/lora"]
  commands: [pytest math]
  mirror: {amd: {device: mi300, depends_on: [image-build-amd], source_file_dependencies: [csrc/rocm/]}}
- {label: "Odd [one]", commands: [x]}
- {label: Soak, optional: true, source_file_dependencies: [vllm/], commands: [x]}
)"}};
}

TEST(VllmDialect, IsReadAsItStands) {
  const Sandbox repo(vllm_files());
  const std::string math = "math---blas-2-gpus-n";
  const Keys builds{"image-build", "image-build-amd"};
  const auto with_builds = [&](Keys keys) {
    keys.insert(builds.begin(), builds.end());
    return keys;
  };
  EXPECT_EQ(repo.runs_for({{"vllm/a.py", ""}}), with_builds({math, "amd-" + math}));
  EXPECT_EQ(repo.runs_for({{"tests/math/test_a.py", ""}}), with_builds({math, "amd-" + math}));
  EXPECT_EQ(repo.runs_for({{"csrc/rocm/a.cu", ""}}), with_builds({"amd-" + math}));
  EXPECT_EQ(repo.runs_for({{"csrc/a.cu", ""}}), with_builds({math, "amd-" + math, "odd-[one]"}));
  EXPECT_EQ(repo.runs_for({{"benchmarks/a.py", ""}}), builds);
  EXPECT_EQ(repo.runs_for({{"docs/a.md", ""}}), Keys{});
}

TEST(VllmDialect, PrintsAsValidSteps) {
  const Sandbox repo(vllm_files());
  const std::string out = repo.generate().out;
  EXPECT_TRUE(contains(out, "queue: mi300")) << out;
  for (const char* foreign : {"source_file", "mirror", "device", "odd-["})
    EXPECT_FALSE(contains(out, foreign)) << out;
}

}  // namespace
}  // namespace whittle::test
