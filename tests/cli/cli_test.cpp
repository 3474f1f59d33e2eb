#include <gtest/gtest.h>

#include "support/gpu_project.h"

namespace whittle::test {
namespace {

constexpr const char* kSum = R"(["image","sum"])";
constexpr const char* kAll = R"(["image","add","norm","sum"])";

TEST(Cli, BuildkiteEnvironmentGivesTheBase) {
  const Sandbox repo(gpu_files());
  repo.must("git update-ref refs/remotes/origin/main HEAD");
  repo.commit({{"golden/sum.txt", "7"}});
  repo.commit({{"README.md", "x"}});
  const auto keys = [&](const std::string& more) {
    return repo.must(
        "BUILDKITE=true BUILDKITE_COMMIT=HEAD BUILDKITE_PIPELINE_DEFAULT_BRANCH=main "
        "BUILDKITE_BRANCH=topic " +
        more + " whittle generate --format keys");
  };
  EXPECT_EQ(keys("BUILDKITE_PULL_REQUEST=3 BUILDKITE_PULL_REQUEST_BASE_BRANCH=main"), kSum);
  EXPECT_EQ(keys("BUILDKITE_PULL_REQUEST=false"), kSum);
  EXPECT_EQ(keys("BUILDKITE_PULL_REQUEST_LABELS=bug,ci-all"), kAll);
  EXPECT_EQ(keys("BUILDKITE_SOURCE=schedule"), kAll);
  EXPECT_EQ(keys("BUILDKITE_BRANCH=main"), kAll);
}

TEST(Cli, GithubEventGivesTheBase) {
  const Sandbox repo(gpu_files());
  repo.commit({{"golden/sum.txt", "7"}});
  const std::string head = repo.commit({{"README.md", "x"}});
  const auto keys = [&](const std::string& name, const std::string& event) {
    repo.write({{"../event.json", replace_all(event, "BASE", repo.base)}});
    return repo.must("GITHUB_ACTIONS=true GITHUB_EVENT_PATH=../event.json GITHUB_SHA=" + head +
                     " GITHUB_EVENT_NAME=" + name + " whittle generate --format keys");
  };
  EXPECT_EQ(keys("pull_request", R"({"pull_request": {"base": {"sha": "BASE"}}})"), kSum);
  EXPECT_EQ(keys("pull_request",
                 R"({"pull_request": {"base": {"sha": "BASE"}, "labels": [{"name": "ci-all"}]}})"),
            kAll);
  EXPECT_EQ(keys("push", R"({"before": "BASE"})"), kSum);
  EXPECT_EQ(keys("push", R"({"before": "BASE", "forced": true})"), kAll);
  EXPECT_EQ(keys("push", "{torn"), kAll);
}

TEST(Cli, PipelineMayComeFromDiskOrStdin) {
  const Sandbox repo(gpu_files());
  repo.commit({{"golden/sum.txt", "7"}});
  EXPECT_EQ(trim(repo.generate("--format keys --pipeline - < .buildkite/pipeline.yml").out), kSum);
  repo.must("sed -i 's/key: add, command: check/&2/' .buildkite/pipeline.yml");
  EXPECT_EQ(trim(repo.generate("--format keys").out), kSum);
  EXPECT_EQ(trim(repo.generate("--format keys --pipeline .buildkite/pipeline.yml").out),
            R"(["image","add","sum"])");
  EXPECT_EQ(repo.generate("--pipeline - < /dev/null").status, 2);
}

TEST(Cli, ReportCanIncludeUncommittedEdits) {
  const Sandbox repo(gpu_files());
  repo.write({{"golden/untracked.txt", "1"}, {"build/ignored", "1"}});
  EXPECT_EQ(repo.must("cd csrc && whittle report --worktree --format keys"), kSum);
}

TEST(Cli, BadFlagFailsTheBuild) {
  const Result result = Sandbox(gpu_files()).generate("--bass main");
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(contains(result.out, "exit 1"));
}

}  // namespace
}  // namespace whittle::test
