#include <gtest/gtest.h>

#include "base/json.h"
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
  EXPECT_EQ(keys("push", "{torn"), kAll);
}

TEST(Cli, APushOnGithubAnswersForThoseBeforeIt) {
  const Sandbox repo(Files{
      {kPipelineFile, "[{key: a, command: t, if_changed: a}, {key: b, command: t, if_changed: b}]"},
      {"a", "1"},
      {"b", "1"},
      {"c", "1"}});
  repo.must("git update-ref refs/remotes/origin/main HEAD");
  const Json event{{"before", repo.commit({{"a", "2"}})},
                   {"repository", {{"default_branch", "main"}}}};
  repo.write({{"../event.json", event.dump()}});
  const auto keys = [&](const std::string& settings) {
    return repo.must("GITHUB_ACTIONS=true GITHUB_EVENT_PATH=../event.json GITHUB_EVENT_NAME=push " +
                     settings + " whittle generate --format keys");
  };
  repo.commit({{"README.md", "1"}});
  EXPECT_EQ(keys("GITHUB_REF_NAME=topic"), R"(["a"])");
  EXPECT_EQ(keys("GITHUB_REF_NAME=v1 GITHUB_REF_TYPE=tag"), R"(["a","b"])");
  // On main, only a recording shows that a step passed before the push.
  EXPECT_EQ(keys("GITHUB_REF_NAME=main"), R"(["a","b"])");
  repo.must(
      "git checkout -q HEAD^; whittle record --step b --out ../r -- cat b\n"
      "whittle collect --evidence git:refs/whittle/evidence ../r; git checkout -q -");
  EXPECT_EQ(keys("GITHUB_REF_NAME=main"), R"(["a"])");
  repo.write(
      {{"../event.json", replace_all(event.dump(), "{\"before", "{\"forced\":true,\"before")}});
  EXPECT_EQ(keys("GITHUB_REF_NAME=main"), R"(["a","b"])");
  EXPECT_EQ(keys("GITHUB_REF_NAME=topic"), R"(["a"])");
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
