// Inputs at the edge of what a platform's format or environment says.
#include <gtest/gtest.h>

#include "base/files.h"
#include "base/json.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

Files two_steps(const std::string& api = "api/**") {
  return {{kPipelineFile, "- {key: api, command: t, if_changed: " + api +
                              "}\n- {key: web, command: t, if_changed: web/**}\n"},
          {"api/a", "1"},
          {"api/drafts/b", "1"},
          {"web/c", "1"}};
}

TEST(Edges, AnEmptyDockerfileHasNoInputs) {
  const Sandbox repo(merged(two_steps(), {{"skeleton/Dockerfile", "# later\n"}}));
  EXPECT_EQ(repo.runs_for({{"api/a", "2"}}), Keys{"api"});
}

TEST(Edges, APathThatAStepExcludesIsKnown) {
  const Sandbox repo(two_steps("{include: api/**, exclude: [api/drafts/**, other]}"));
  EXPECT_EQ(repo.runs_for({{"api/drafts/b", "2"}}), Keys{});
  EXPECT_EQ(repo.runs_for({{"other", "2"}}), (Keys{"api", "web"}));
}

TEST(Edges, SyntaxOfOtherGlobsRunsItsStep) {
  for (const std::string pattern :
       {"api/{a,!(drafts)/**}", "api/[a-c]", "api/@(a|b)", "api/{1..3}", "{api/a,!web/c}"}) {
    const Sandbox repo(two_steps("'" + pattern + "'"));
    EXPECT_TRUE(repo.runs_for({{"web/c", "2"}}).contains("api")) << pattern;
  }
  EXPECT_EQ(Sandbox(two_steps("'api/{a-b,(c),[-d]}'")).runs_for({{"web/c", "2"}}), Keys{"web"});
  const Sandbox repo(merged(two_steps(), {{".whittle.yaml", "run_all: ['{api/a,!(x)}']"}}));
  EXPECT_TRUE(contains(repo.shell("whittle check").out, "'!(' is plain text"));
}

TEST(Edges, ConflictMarkersAreNamedEvenWhereTheyParse) {
  const Sandbox repo(Files{
      {kPipelineFile, "- key: a\n<<<<<<< HEAD\n  command: t\n=======\n  command: u\n>>>>>>> x\n"}});
  EXPECT_TRUE(contains(repo.generate().err, "pipeline.yml:2: the file has a merge conflict"));
}

TEST(Edges, APullRequestMayBeCheckedOutAtItsOwnHead) {
  const Sandbox repo(two_steps());
  const Json request{{"base", {{"sha", repo.base}}},
                     {"head", {{"sha", repo.commit({{"api/a", "2"}})}}}};
  repo.write({{"../event", Json{{"pull_request", request}}.dump()}});
  EXPECT_EQ(repo.must("GITHUB_ACTIONS=true GITHUB_EVENT_NAME=pull_request "
                      "GITHUB_EVENT_PATH=../event GITHUB_SHA=" +
                      std::string(40, 'a') + " whittle generate --format keys"),
            R"(["api"])");
}

TEST(Edges, GitHubsOutputsUndoEscapesAndWarnOfWhatTheyDrop) {
  const Sandbox repo(Files{
      {kPipelineFile,
       R"(- {key: a, command: 'x \$a $$b \\$$c', retry: {automatic: true}, artifact_paths: x, soft_fail: [{exit_status: 3}]}
- {wait: ~, continue_on_failure: true})"}});
  const Result result = repo.generate("--run-all --format github");
  EXPECT_TRUE(contains(result.out, R"("command":"x $a $b \\\\$c")")) << result.out;
  for (const char* key : {"'retry'", "'artifact_paths'", "'soft_fail'", "'continue_on_failure'"})
    EXPECT_TRUE(contains(result.err, key)) << result.err;
}

TEST(Edges, ThePlansMatricesHoldNoWordThatCouldBeASecret) {
  const std::string command = "login --as octopus \"\\n\" \xC3\xA9t\xC3\xA9";
  const Sandbox repo(Files{{kPipelineFile, "- {key: a, command: " + dump_json(command) + "}"}});
  repo.must(
      "whittle init --platform github; echo {} > ../event; export RUNNER_TEMP=$PWD/.. "
      "GITHUB_PATH=/dev/null GITHUB_STEP_SUMMARY=/dev/null GITHUB_OUTPUT=../out "
      "GITHUB_EVENT_PATH=../event\n"
      "WHITTLE_COMMAND=plan WHITTLE_COMMENT=false bash .whittle/github/action/main.sh");
  const std::string matrices = repo.must("sed -n 's/^matrices=//p' ../out");
  EXPECT_FALSE(contains(matrices, "octo"));
  EXPECT_EQ(parse_json(matrices)[0]["include"][0]["command"], command);
}

TEST(Edges, OnlyAShadowCommentSaysWould) {
  const Sandbox repo(
      Files{{kPipelineFile, "[{key: a, command: t}, {key: b, command: t}]"}, {"x", "1"}});
  repo.must(
      "whittle record --step a --out ../r -- cat x; whittle record --step b --out ../r -- true\n"
      "whittle collect --evidence ../evidence ../r");
  repo.commit({{"x", "2"}});
  const auto comment = [&](const std::string& flags) {
    repo.generate("--save-report ../comment " + flags);
    return read_file(repo.scratch + "/comment");
  };
  EXPECT_TRUE(comment("").starts_with(
      "whittle skips 1 step that this change cannot affect, saving about 1 second"));
  EXPECT_FALSE(contains(lower(comment("")), "would skip"));
  EXPECT_TRUE(contains(comment(""), "add the label ci-all"));
  EXPECT_TRUE(comment("--shadow").starts_with("whittle would skip 1 step"));
  const auto score = [&](const std::string& outcome) {
    repo.generate("--shadow --save-decision ../decision");
    return parse_json(
        repo.shell("whittle score --format json --decision ../decision --result b=" + outcome).out);
  };
  EXPECT_EQ(score("errored")["missed"], Json{"b"});
  EXPECT_EQ(score("neutral")["unknown"], Json{"b"});
}

TEST(Edges, SudoMayInstallPackagesButNoFileOfTheProject) {
  const Sandbox repo(
      Files{{kPipelineFile, "[{key: a, command: t}]"}, {"sudo.c", "int main(void) { return 0; }"}});
  repo.must("mkdir ../bin; cc -static sudo.c -o ../bin/sudo");
  const auto usable = [&](const std::string& arguments) {
    return contains(
        repo.must(
            "rm -rf ../r; PATH=$PWD/../bin:$PATH whittle record --step a --out ../r -- sudo " +
            arguments + "; whittle collect --evidence ../evidence ../r"),
        "1 of 1");
  };
  EXPECT_TRUE(usable("-E apt-get install -y ninja-build"));
  EXPECT_FALSE(usable("apt-get install ./own.deb"));
  EXPECT_FALSE(usable("make install"));
}

}  // namespace
}  // namespace whittle::test
