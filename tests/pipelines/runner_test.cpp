// The action on a runner that misbehaves as real ones do: its steps, its leftovers and its network.
#include "base/files.h"
#include "base/json.h"
#include "support/tools.h"

namespace whittle::test {
namespace {

constexpr const char* kLost = "did not see all the job's steps";

// The job `unit` has the given steps, and `notes` reads only its own file.
class RunnerProject : public Sandbox {
 public:
  explicit RunnerProject(const Strings& steps = {"run: sh check.sh"})
      : Sandbox(Files{{".github/workflows/ci.yml", "on: [push, pull_request]\njobs:\n" +
                                                       job_text("unit", steps) +
                                                       job_text("notes", {"run: cat not?s"})},
                      {"check/action.yml",
                       "runs: {using: composite, steps: [{run: sh check.sh, shell: bash}]}"},
                      {"check.sh", "cat d?ta\n"},
                      {"data", "1"},
                      {"notes", "1"}}) {
    must("whittle init --workflow .github/workflows/ci.yml");
    base = commit();
    must("git clone -q --bare . ../origin && git remote add origin $PWD/../origin");
    write({{"../state/event.json", R"({"repository": {"default_branch": "main"}})"}});
  }

  // `job` is as runner.py takes it. It must pass. Returns all that it printed.
  std::string play(const std::string& id, Json job) const {
    job.emplace("command", "job");
    job["env"]["GITHUB_JOB"] = id;
    write({{"../state/job.json", job.dump()}});
    const Result result = shell("timeout 100 unshare -rn python3 " WHITTLE_SOURCE
                                "/tests/pipelines/stand_ins/runner.py ../state 2>&1");
    EXPECT_EQ(result.status, 0) << result.out;
    return result.out;
  }

  std::string check(Json job = Json::object()) const {
    job["steps"] = R"([{"run": "sh check.sh"}])"_json;
    return play("unit", job);
  }

  std::string collect(Json job = Json::object()) const {
    job["command"] = "collect";
    return play("whittle-collect", job);
  }

  // Whether the evidence has a whole recording of `unit`, in which it read its data.
  bool knows_unit() const {
    commit({{"data", "2"}});
    const select::Decision decision = decide();
    must("git reset -q --hard HEAD^");
    return decision.steps.at(0).status.usable() && reason(decision, "unit") == "file-read";
  }

  std::string artifacts() const { return must("ls ../state/blobs | wc -l"); }

 private:
  static std::string job_text(const std::string& id, const Strings& steps) {
    return "  " + id +
           ":\n    runs-on: ubuntu-latest\n    steps:\n    - uses: actions/checkout@v6" +
           "\n    - {" + join(steps, "}\n    - {") + "}\n";
  }
};

TEST(GithubRunner, WhatEarlierJobsLeftInItsFolderChangesNothing) {
  const RunnerProject repo({"uses: ./check"});
  repo.play("notes", R"({"steps": [{"run": "cat notes"}]})"_json);
  repo.check();
  const std::string said = repo.collect();
  EXPECT_TRUE(repo.knows_unit()) << said;
  EXPECT_EQ(repo.runs_for({{"data", "2"}}), Keys{"unit"});
  // Nor does a plan that an earlier job could not delete.
  repo.write({{"../state/_temp/whittle-plan/decision.json/x", ""}});
  repo.play("whittle", {{"command", "plan"}});
  EXPECT_TRUE(contains(read_file(repo.scratch + "/state/outputs"), "skip="));
}

TEST(GithubRunner, AProjectInAFolderOfTheWorkspaceIsRecorded) {
  for (const std::string script : {"cd @; sh check.sh", "mv @ moved; cat moved/d?ta; mv moved @",
                                   "cp -r @ copy; cat copy/d?ta"}) {
    const RunnerProject repo;
    const std::string folder = repo.must("basename $PWD");
    const std::string said = repo.play(
        "unit", {{"path", folder}, {"steps", {{{"run", replace_all(script, "@", folder)}}}}});
    repo.play("notes", R"({"steps": [{"run": "cat notes data"}]})"_json);
    repo.collect();
    EXPECT_TRUE(repo.runs_for({{"data", "2"}}).contains("unit")) << script << said;
    if (script.starts_with("cd")) {
      EXPECT_EQ(repo.runs_for({{"notes", "2"}}), Keys{"notes"}) << said;
    }
  }
}

TEST(GithubRunner, ItsOwnJobsDoNotTakeAnOldWorkspaceForTheirs) {
  const RunnerProject repo;
  repo.must("git commit -q --allow-empty -m new && git push -q origin main");
  repo.check();
  const std::string head = repo.must("git rev-parse HEAD");
  repo.must(
      "git reset -q --hard HEAD^; git update-ref -d refs/remotes/origin/main\n"
      "git reflog expire --expire=now --all; git prune; mkdir .whittle-recordings");
  const std::string said = repo.collect({{"env", {{"GITHUB_SHA", head}}}});
  EXPECT_TRUE(contains(said, "1 of 1 recording usable")) << said;
}

TEST(GithubRunner, AStepThatSlipsPastTheHookLosesTheRecording) {
  const std::string unknowable = "run: sh check.sh, if: env.WANTED";
  const Json seen{{"run", "true"}};
  const Json action{{"run", "echo BASH_ENV=/dev/null >> $GITHUB_ENV"}};
  const Json elsewhere{{"run", "sh check.sh"}, {"env", {{"GITHUB_ACTION_PATH", "/other"}}}};
  const Json own_env{{"run", "read -r x < data || true"}, {"env", {{"BASH_ENV", ""}}}};
  // Each is what just one of the three checks finds.
  for (const auto& [step, played] : std::vector<std::pair<std::string, Json>>{
           {"uses: ./check", elsewhere}, {unknowable, own_env}, {unknowable, action}}) {
    const RunnerProject repo({"run: 'true'", step});
    const std::string said = repo.play("unit", {{"steps", {seen, played}}});
    EXPECT_TRUE(contains(said, kLost)) << played << said;
    EXPECT_EQ(repo.artifacts(), "0");
  }
}

TEST(GithubRunner, StepsThatStartNoScriptOfTheProjectAreNotMissed) {
  const RunnerProject repo({"uses: actions/setup-python@v6", "run: x, if: env.NEVER",
                            "id: a, run: 'true', background: true", "wait: a",
                            "parallel: [{run: 'true', shell: sh}, {uses: $/check}]",
                            "wait-all: ~"});
  const std::string said = repo.play("unit", R"({"steps": [
      {"run": "cat notes", "env": {"GITHUB_ACTION_PATH": "/w/_actions/actions/setup-python/v6"}},
      {"run": "true"}, {"run": "true", "shell": "sh"},
      {"run": "sh check.sh", "env": {"GITHUB_ACTION_PATH": "/w/_actions/owner/repo/abc/check"}}]})"_json);
  repo.play("notes", R"({"steps": [{"run": "cat notes"}]})"_json);
  repo.collect();
  EXPECT_TRUE(repo.knows_unit()) << said;
  EXPECT_EQ(repo.runs_for({{"notes", "2"}}), Keys{"notes"});
}

TEST(GithubRunner, TheJobsOwnBashEnvIsReadAsBashReadsIt) {
  const RunnerProject repo;
  repo.write({{"../state/own", "OWN=read\n"}});
  for (const char* name : {"~/own", "$HOME/own", "../state/own"})
    repo.play("unit", {{"env", {{"BASH_ENV", name}}}, {"steps", {{{"run", "test $OWN = read"}}}}});
  const std::string said = repo.check({{"env", {{"BASH_ENV", "/not/there"}}}});
  EXPECT_FALSE(contains(said, "No such file")) << said;
}

TEST(GithubRunner, AStepThatDeletesWhittleFailsNoLaterStep) {
  const RunnerProject repo;
  const std::string path = repo.must(
      "mkdir -p ../copy/bin; cd $(dirname $(command -v whittle))\n"
      "cp -r whittle whittle-record *.so $OLDPWD/../copy/bin; cd $OLDPWD; echo "
      "$PWD/../copy/bin:$PATH");
  const std::string said =
      repo.play("unit", {{"env", {{"PATH", path}}},
                         {"steps", {{{"run", "rm -r ../copy/bin"}}, {{"run", "sh check.sh"}}}}});
  EXPECT_TRUE(contains(said, kLost)) << said;
}

TEST(GithubNetwork, EveryCallOfTheArtifactServiceIsTriedFiveTimes) {
  const RunnerProject repo;
  EXPECT_TRUE(contains(repo.check({{"faults", {{"Create", {503, 503, 503, 503, 503}}}}}), "503"));
  EXPECT_TRUE(contains(repo.check({{"faults", {{"Create", {403}}}}}), "403"));
  EXPECT_EQ(repo.artifacts(), "0");
  const Json faults = R"({"Create": [500, 502, 503, 504], "blockid": [0], "blocklist": [429],
      "Finalize": [503], "List": [503], "GetSigned": [503], "/blob/": [503]})"_json;
  const std::string said = repo.check({{"faults", faults}});
  EXPECT_FALSE(contains(said, "cannot")) << said;
  repo.collect({{"faults", faults}});
  EXPECT_TRUE(repo.knows_unit());
}

TEST(GithubNetwork, AnArtifactThatCannotBeHadCostsNoOther) {
  const RunnerProject repo;
  repo.check();
  repo.write({{"../state/blobs/whittle-job-!", "no zip"}});
  const std::string said = repo.collect();
  EXPECT_TRUE(contains(said, "cannot download") && repo.knows_unit()) << said;
}

TEST(GithubNetwork, TheApiIsTriedAgain) {
  const RunnerProject repo;
  repo.write({{"../state/event.json", R"({"pull_request": {"number": 7}})"}});
  const std::string said = repo.play(
      "whittle", {{"command", "plan"},
                  {"env", {{"GITHUB_EVENT_NAME", "pull_request"}, {"GITHUB_RUN_ATTEMPT", "2"}}},
                  {"faults", {{"labels", {502}}, {"comments", {503}}}}});
  EXPECT_TRUE(contains(said, "api: GET labels") && contains(said, "api: POST comments")) << said;
}

TEST(GithubNetwork, GitIsTriedAgain) {
  const RunnerProject repo;
  repo.check();
  // The remote is back after the first pause, and refuses the first push.
  repo.write(
      {{"../slow/sleep", "#!/bin/sh\n[ $1 != 1 ] || [ ! -d ../away ] || mv ../away ../origin\n"},
       {"../origin/hooks/update", "#!/bin/sh\n! mkdir refused\n"}});
  const std::string path = repo.must(
      "chmod +x ../slow/sleep ../origin/hooks/update; mv ../origin ../away; echo "
      "$PWD/../slow:$PATH");
  const std::string said = repo.collect({{"env", {{"PATH", path}}}});
  EXPECT_FALSE(contains(said, "cannot fetch")) << said;
  repo.must("test -d ../origin/refused && git -C ../origin rev-parse refs/whittle/evidence");
}

TEST(GithubNetwork, GoesThroughTheRunnersProxy) {
  const std::string proxy = "http://me:p%40ss@127.0.0.1:3128";
  for (const std::string scheme : {"http", "https"}) {
    const RunnerProject repo;
    repo.must(
        tool("python/bin/openssl") +
        " req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=results.test "
        "-addext subjectAltName=DNS:results.test -keyout ../state/key.pem -out "
        "../state/cert.pem");
    const Json job{{"url", scheme + "://results.test"},
                   {"env",
                    {{scheme + "_proxy", proxy},
                     {"NO_PROXY", "other.test, sults.test,results.test:1"},
                     {"NODE_EXTRA_CA_CERTS", repo.scratch + "/state/cert.pem"}}}};
    std::string said = repo.check(job);
    said += repo.collect(job);
    EXPECT_TRUE(repo.knows_unit()) << said;
  }
  // This proxy would refuse for want of a login. The address is the machine's own.
  for (const auto& [exempt, artifacts] :
       Files{{"a.test,0.0.0.0", "1"}, {"0.0.0.0:80", "1"}, {"*", "1"}, {"0.0.0.0:81", "0"}}) {
    const RunnerProject repo;
    repo.check({{"url", "http://0.0.0.0"},
                {"env", {{"HTTP_PROXY", "127.0.0.1:3128"}, {"no_proxy", exempt}}}});
    EXPECT_EQ(repo.artifacts(), artifacts) << exempt;
  }
}

TEST(GithubRunner, AWorkflowThatTakesEveryArtifactGetsNoneOfWhittles) {
  const RunnerProject repo({"run: sh check.sh", "run: gh run download $GITHUB_RUN_ID"});
  const Json steps = R"([{"run": "true"}, {"run": "true"}])"_json;
  repo.play("unit", {{"steps", steps}});
  repo.play("notes", {{"steps", steps}});
  const std::string said =
      repo.play("whittle", {{"command", "plan"}, {"env", {{"GITHUB_EVENT_NAME", "pull_request"}}}});
  EXPECT_TRUE(contains(said, "would download whittle's artifacts too")) << said;
  EXPECT_EQ(repo.artifacts(), "0");
}

TEST(GithubRunner, APushToATopicBranchFetchesMainAndAnswersForTheWholeBranch) {
  const RunnerProject repo;
  repo.check();
  repo.play("notes", R"({"steps": [{"run": "cat notes"}]})"_json);
  repo.collect();
  repo.must("git checkout -qb topic");
  const Json event{{"before", repo.commit({{"data", "2"}})},
                   {"repository", {{"default_branch", "main"}}}};
  repo.commit({{"README.md", "1"}});
  repo.write({{"../state/event.json", event.dump()}});
  const std::string said =
      repo.play("whittle", {{"command", "plan"}, {"env", {{"GITHUB_REF_NAME", "topic"}}}});
  EXPECT_EQ(repo.must("grep ^keys= ../state/outputs"), R"(keys=["unit"])") << said;
}

TEST(GithubRunner, AScoreThatFailsLeavesItsJobGreen) {
  EXPECT_TRUE(contains(RunnerProject().play("score", {{"command", "score"}}), "there is no score"));
}

}  // namespace
}  // namespace whittle::test
