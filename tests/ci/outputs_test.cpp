#include <fmt/core.h>
#include <gtest/gtest.h>

#include "support/gpu_project.h"

namespace whittle::test {
namespace {

constexpr const char* kEveryKind = R"(env: {Z: "010", A: $Z}
shared: &shared {agents: {queue: gpu}, command: t}
steps:
  - {<<: *shared, key: a, if_changed: a, whittle: {gate: false}, timeout_in_minutes: 5}
  - {<<: *shared, key: b, if_changed: b}
  - wait: ~
    continue_on_failure: true
  - group: G
    if_changed: g
    steps: [{command: {command: t, label: wrapped}}]
  - block: Go
  - {trigger: deploy, if_changed: d}
)";

TEST(Buildkite, KeepsTheMeaningAndMarksTheSkips) {
  const Sandbox repo(Files{{kPipelineFile, kEveryKind}});
  repo.commit({{"a", "1"}});
  EXPECT_EQ(repo.generate().out, R"(env:
  Z: "010"
  A: $Z
shared:
  agents:
    queue: gpu
  command: t
steps:
  - agents:
      queue: gpu
    command: t
    key: a
    timeout_in_minutes: 5
  - agents:
      queue: gpu
    command: t
    key: b
    skip: "whittle: none of its declared paths changed"
  - wait: null
    continue_on_failure: true
  - group: G
    steps:
      - command:
          command: t
          label: wrapped
          skip: "whittle: none of its declared paths changed"
  - block: Go
  - trigger: deploy
    skip: "whittle: none of its declared paths changed"
)");
}

TEST(Buildkite, OutputMeetsTheSchema) {
  const Sandbox repo(Files{{kPipelineFile, kEveryKind}});
  repo.commit({{"a", "1"}});
  repo.must(
      "whittle generate --base HEAD^ > ../kept.yml; whittle generate --base HEAD^ --omit-skipped > "
      "../omitted.yml");
  repo.write({{"../failed.yml", repo.generate("--wrong").out}});
  const Result result = repo.shell(
      "check-jsonschema --builtin-schema vendor.buildkite ../kept.yml ../omitted.yml "
      "../failed.yml");
  EXPECT_EQ(result.status, 0) << result.out;
}

TEST(Buildkite, OmitsSkippedStepsOnlyWhereOrderAndKeysSurvive) {
  const Sandbox flat(gpu_files());
  flat.commit({{"README.md", "x"}});
  EXPECT_EQ(flat.generate("--omit-skipped").out, "steps: []\n");

  const Sandbox repo(Files{{kPipelineFile, kEveryKind}});
  repo.commit({{"a", "1"}});
  const std::string out = repo.generate("--omit-skipped").out;
  EXPECT_FALSE(contains(out, "key: b"));
  EXPECT_TRUE(contains(out, "label: wrapped")) << "the wait would be ignored beside the block";
}

TEST(Buildkite, SeveralFilesKeepTheirOwnDefaults) {
  const Sandbox repo(
      {{".whittle.yaml", "pipeline: [a.yml, b.yml]\n"},
       {"a.yml", "env: {SAME: 1, MODE: a}\nagents: [queue=a]\nsteps: [{command: x}]\n"},
       {"b.yml", "env: {SAME: 1, MODE: b}\nsteps: [{command: y}]\n"}});
  EXPECT_EQ(repo.generate().out,
            "env:\n  SAME: 1\nsteps:\n  - command: x\n    agents:\n      queue: \"a\"\n    env:\n  "
            "    MODE: a\n"
            "  - command: y\n    env:\n      MODE: b\n");
}

TEST(Buildkite, FailureIsAStepThatShowsTheErrorAsText) {
  const Sandbox repo(Files{{kPipelineFile, "- {whittle: {\"it's $(touch hacked) `x`\": 1}}\n"}});
  const Result result = repo.generate();
  EXPECT_EQ(result.status, 2);
  const std::string command = result.out.substr(result.out.find("echo"));
  const Result step = repo.shell(replace_all(command.substr(0, command.rfind('"')), "\\\"", "\""));
  EXPECT_EQ(step.status, 1);
  EXPECT_TRUE(contains(step.err, "pipeline.yml:1: unknown key 'it's ?(touch hacked) `x`'"))
      << step.err;
}

TEST(Github, OneEntryAJobWithFlagsForKeysAndGroups) {
  const Sandbox repo(Files{{kPipelineFile, R"(env: {A: root}
steps:
  - group: GPU tests
    steps:
      - {key: m, command: "t {{matrix}} $$HOME", matrix: [x, y], env: {B: "{{matrix}}"}, runs_on: gpu, if_changed: a}
  - {key: "own:job", if_changed: a}
  - {group: Idle, steps: [{key: idle, command: t, if_changed: b}]}
)"}});
  repo.commit({{"a", "1"}});
  const auto job = [](int shard, const std::string& value) {
    return fmt::format(
        R"-({{"key":"m","name":"m ({2}/2)","steps":["m"],"stage":1,"timeout_minutes":360,"soft_fail":false,)-"
        R"("label":"m","command":"t {1} $HOME","env":{{"A":"root","B":"{1}"}},)"
        R"("exports":"export 'A=root'\nexport 'B={1}'\n","shard":{0},"shards":2,"target":"","runs_on":"gpu","container":""}})",
        shard, value, shard + 1);
  };
  const std::string jobs = R"({"include":[)" + job(0, "x") + "," + job(1, "y") + "]}";
  EXPECT_EQ(repo.generate("--format github").out,
            "any=true\nmatrix=" + jobs +
                "\nkeys=[\"m\",\"own:job\"]\nskipped=[\"idle\"]\ncommandless=[\"own:job\"]\nstages="
                "1\nIdle_any=false\nIdle_matrix={\"include\":[]}\ngpu-"
                "tests_any=true\ngpu-tests_matrix=" +
                jobs + "\nrun_idle=false\nrun_m=true\nrun_own_job=true\n");
}

TEST(Json, GivesEveryStepAReasonAndTheSameBytesEachTime) {
  const Sandbox repo(gpu_files());
  gpu_evidence().publish(repo);
  repo.edit("csrc/math.cu", "x + k", "x - k");
  const std::string out = repo.generate("--format json").out;
  EXPECT_EQ(out, repo.generate("--format json").out);
  for (const char* part :
       {R"("detail": "launched norm, which uses guard")", R"("code": "not-touched")",
        R"("code": "image-input")", R"("kind": "whole")", R"("new_start": 2)"}) {
    EXPECT_TRUE(contains(out, part)) << part << out;
  }
}

TEST(Shadow, RunsTheBaselineAndReportsTheDecision) {
  const Sandbox repo(gpu_files());
  gpu_evidence().publish(repo);
  repo.edit("csrc/math.cu", "1.5f", "2.0f");
  EXPECT_EQ(repo.generate("--shadow --format keys").out, "[\"image\",\"add\",\"norm\",\"sum\"]\n");
  EXPECT_TRUE(repo.generate("--shadow --format markdown")
                  .out.starts_with("2 of 4 steps, 2 of 5 jobs; declared paths would run 4\n"));
}

}  // namespace
}  // namespace whittle::test
