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
  const Sandbox repo(Files{{kPipelineFile, R"(agents: {queue: a}
steps:
- {key: a, command: 'x \$a $$b \\$$c', artifact_paths: x, image: y, env: {A: '${B:0:7}'}}
- {wait: ~, continue_on_failure: true}
- {command: t, depends_on: [{step: a, allow_failure: true}], not_invented_yet: 1}
- {group: g, if: x, steps: [input]})"}});
  const Result result = repo.generate("--run-all --format github");
  EXPECT_TRUE(contains(result.out, R"("command":"x $a $b \\\\$c")")) << result.out;
  for (const char* key :
       {"'agents'", "'artifact_paths'", "'image'", "in env", "'continue_on_failure'",
        "'allow_failure'", "'not_invented_yet'", "'if'", "'input'"})
    EXPECT_TRUE(contains(result.err, key)) << key << result.err;
}

// The jobs that GitHub's output makes of a step, which must lose nothing of it.
Json github_jobs(const std::string& step) {
  const Sandbox repo(Files{{kPipelineFile, "- " + step}});
  const Result result = repo.generate("--run-all --format github | sed -n s/^matrix=//p");
  EXPECT_FALSE(contains(result.err, "GitHub's outputs")) << result.err;
  return parse_json(result.out).at("include");
}

Result run_github_job(const Json& job) {
  return run({"env", "GIVEN=a b", "bash", "-ec",
              job.at("exports").get<std::string>() + job.at("command").get<std::string>()});
}

TEST(Edges, AGitHubJobIsRetriedAndForgivenAsItsStepSays) {
  for (const auto& [keys, outcome] : std::map<std::string, std::string>{
           {"retry: {automatic: true}", "...3"},
           {"retry: {automatic: [{exit_status: -1}, {exit_status: [2, 3], limit: 1}]}", "..3"},
           {"retry: {automatic: [{exit_status: 4}, {signal_reason: agent_stop}]}", ".3"},
           {"retry: {manual: false}, soft_fail: [{exit_status: 4}]", ".3"},
           {"soft_fail: [{exit_status: 3}]", ".0"}}) {
    const Result result = run_github_job(
        github_jobs("{command: \"printf '.'; (exit 3); echo\", " + keys + "}").at(0));
    EXPECT_EQ(result.out + std::to_string(result.status), outcome) << keys << result.err;
  }
  EXPECT_EQ(run_github_job(github_jobs("{command: printf ., retry: {automatic: true}}").at(0)).out,
            ".");
  EXPECT_EQ(github_jobs("{command: t, soft_fail: [exit_status: '*']}").at(0).at("soft_fail"), true);
  const Json legs = github_jobs(
      "{command: t, matrix: {setup: {v: [1, 2]}, adjustments: [{with: {v: 2}, soft_fail: true}]}}");
  EXPECT_EQ((Json{legs.at(0).at("soft_fail"), legs.at(1).at("soft_fail")}), "[false, true]"_json);
}

TEST(Edges, AGitHubJobsEnvHasItsVariablesFilledIn) {
  const Json jobs = github_jobs(
      R"({command: printenv B, env: {A: "$GIVEN/'x'", B: '${A}:${NONE:-/y}:$$A:$(z):$1'}})");
  EXPECT_EQ(run_github_job(jobs.at(0)).out, "a b/'x':/y:$A:$(z):$1\n");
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
