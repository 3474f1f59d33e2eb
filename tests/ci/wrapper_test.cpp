// What `generate --record` wraps a command in. A script stands in for the agent.
#include <gtest/gtest.h>

#include "base/json.h"
#include "base/yaml/parse.h"
#include "support/recorded.h"

namespace whittle::test {
namespace {

class Wrapper : public testing::Test {
 protected:
  // The command that `generate --record` gives a step, after Buildkite's upload.
  std::string wrapped(const std::string& command, const std::string& more = "",
                      const std::string& root = "") {
    repo.commit({{kPipelineFile,
                  root + "steps: [{key: a, command: " + Json(command).dump() + more + "}]"}});
    const yaml::Node out = yaml::parse("out", repo.generate("--run-all --record").out);
    return replace_all(out["steps"].items().at(0)["command"].text(), "$$", "$");
  }

  Result run_job(const std::string& command, const std::string& shell = "bash -e -c") {
    repo.write({{"../job", wrapped(command)}});
    return repo.shell("PATH=$PWD/../bin:$PATH; " + shell + " \"$(cat ../job)\"");
  }

  void provide(const std::string& program, const std::string& text) const {
    repo.write({{"../bin/" + program, text}});
    repo.must("chmod +x ../bin/" + program);
  }

  void SetUp() override { provide("buildkite-agent", "#!/bin/sh\n"); }

  Sandbox repo{{{"check.sh", "#!/bin/sh\necho checked\n"},
                {"p.c", "int main(void) { return 0; }"},
                {".gitignore", ".whittle-recordings"}}};
};

TEST_F(Wrapper, KeepsTheAgentsShellAndItsOptions) {
  EXPECT_EQ(run_job("(exit 3) | cat", "bash -e -o pipefail -c").status, 3);
  EXPECT_EQ(run_job("(exit 3) | cat").status, 0);
  EXPECT_EQ(run_job("false\necho on", "bash -c").out, "on\n");
  EXPECT_EQ(run_job("false\necho on").status, 1);
  EXPECT_EQ(run_job("echo $${BASH:-none}", "dash -e -c").out, "none\n");
  EXPECT_EQ(run_job("check.sh").out, "checked\n");
}

TEST_F(Wrapper, LeavesAWindowsStepAlone) {
  EXPECT_EQ(wrapped("t.bat", ", agents: {queue: gpuwindows2022}"), "t.bat");
  EXPECT_EQ(wrapped("t.bat", "", "agents: [os=windows]\n"), "t.bat");
}

TEST_F(Wrapper, TellsTheRecorderOfTheUsersCheckers) {
  repo.commit({{".whittle.yaml", "tests: true\ncheckers: [own, mypy, other]"}});
  EXPECT_TRUE(contains(wrapped("true"), " --tests --checkers 'own other' "));
}

TEST_F(Wrapper, EndsWithOneLineOnTheRecording) {
  repo.must("cc -static p.c -o ../alone");
  EXPECT_EQ(run_job("true").err, "whittle: a: its recording is usable\n");
  for (const auto& [command, advice] :
       Commands{{"../alone", "which is static; list the program under harmless"},
                {"false", "a job failed"},
                {"git log", "list git log under harmless"}}) {
    const std::string said = run_job(command).err;
    EXPECT_TRUE(contains(said, advice) && split(said, "\n").size() == 1) << said;
  }
}

TEST_F(Wrapper, NeverFailsTheJobAndSaysSoOnce) {
  provide("buildkite-agent", "#!/bin/sh\nexit 1\n");
  const Result lost = run_job("true");
  EXPECT_EQ(lost.status, 0);
  EXPECT_TRUE(lost.err.ends_with("the recording was not uploaded\n"));

  repo.must("rm -r .whittle-recordings");
  repo.write({{"../job", wrapped("echo ran")}});
  const Result homeless = repo.shell("mkdir ../empty; cd ../empty; bash -ec \"$(cat ../job)\"");
  provide("whittle-record", "\177ELF, of another machine");
  for (const Result& result : {homeless, run_job("echo ran")}) {
    EXPECT_EQ(std::tuple(result.status, result.out), std::tuple(0, "ran\n"));
    EXPECT_TRUE(contains(result.err, "running unrecorded") && split(result.err, "\n").size() == 1)
        << result.err;
  }
}

TEST(ProposedChange, TheScriptsAndTheRecorderAgree) {
  const Sandbox repo(Files{{"a", ""}});
  // Whether its jobs may be skipped, and whether its recording is marked.
  const auto answers = [&](const std::string& env) {
    const std::string recording = repo.must(
        env + " whittle-record --step a --out ../r -- true; cat ../r/*.recording; rm -r ../r");
    return std::pair(repo.shell(env + " whittle proposed").status == 0,
                     contains(recording, "proposal\ttrue"));
  };
  const std::string github = "GITHUB_ACTIONS=true GITHUB_EVENT_NAME=";
  const std::string buildkite = "BUILDKITE=true BUILDKITE_";
  for (const std::string& env :
       {github + "pull_request", github + "merge_group", buildkite + "PULL_REQUEST=7",
        buildkite + "MERGE_QUEUE_BASE_BRANCH=main", buildkite + "MERGE_QUEUE_BASE_COMMIT=abc"})
    EXPECT_EQ(answers(env), std::pair(true, true)) << env;
  for (const std::string& env : {github + "push", buildkite + "PULL_REQUEST=false", std::string()})
    EXPECT_EQ(answers(env), std::pair(false, false)) << env;
  EXPECT_EQ(answers(github + "pull_request_target"), std::pair(false, true));
}

TEST(Check, ListsEachStepsStandingWithItsRemedy) {
  const Recorded repo({{"a", ""}, {"b", ""}}, {});
  repo.record("a", "true");
  repo.collect();
  const Json standings =
      parse_json(repo.must("whittle check --evidence ../evidence --format json")).at("standings");
  EXPECT_EQ(standings.at(0).at("kind"), "whole");
  EXPECT_EQ(standings.at(1).at("remedy"), "record it on main, with generate --record");
  EXPECT_TRUE(
      contains(repo.must("whittle check --evidence ../evidence"), "missing (no-recording)"));
}

}  // namespace
}  // namespace whittle::test
