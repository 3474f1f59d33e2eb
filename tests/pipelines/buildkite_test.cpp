// The plugin and the pipelines run against a stand-in for the agent.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/files.h"
#include "base/shell_words.h"
#include "base/yaml/parse.h"
#include "recorder/proposed_change.h"
#include "support/python.h"

namespace whittle::test {
namespace {

using yaml::Node;

constexpr const char* kPlugin = "./.whittle/buildkite/whittle-buildkite-plugin";

class Plugin : public testing::Test {
 protected:
  void SetUp() override {
    repo.must("whittle init --platform buildkite");
    repo.base = repo.commit();
    repo.must("git clone -q --bare . ../origin && git remote add origin $PWD/../origin");
  }

  // As the agent does it: expands `$$`, sources the plugin's hook, and runs the command.
  Result job(const Node& step, const std::string& env) const {
    std::string script =
        "export BUILDKITE=true BUILDKITE_SOURCE=webhook BUILDKITE_PIPELINE_DEFAULT_BRANCH=main "
        "AGENT=$PWD/../agent PATH=$PATH:" WHITTLE_SOURCE "/tests/pipelines/stand_ins " +
        env + "\n";
    if (step["plugins"].present())
      script += std::string("export BUILDKITE_PLUGINS='[{\"") + kPlugin + "\":null}]'\nsource " +
                kPlugin + "/hooks/pre-command\n";
    script += "sh -ec " + shell_quoted(replace_all(step["command"].text(), "$$", "$")) + "\n";
    Result result = run({"bash", "-ec", script}, repo.root);
    repo.must("git clean -fdq");
    return result;
  }

  std::vector<Node> steps_of(const std::string& file) const {
    return yaml::parse(file, read_file(repo.root + "/" + file))["steps"].items();
  }
  std::string annotation(const std::string& name) const {
    return read_file(repo.scratch + "/agent/" + name + ".md");
  }

  // Those of a group stand in its place.
  std::vector<Node> uploaded_steps() const {
    std::vector<Node> steps;
    for (const Node& item : steps_of("../agent/pipeline.yml")) {
      if (!item["steps"].present()) steps.push_back(item);
      steps.insert(steps.end(), item["steps"].items().begin(), item["steps"].items().end());
    }
    return steps;
  }

  // Returns the keys of the uploaded steps that ran.
  Keys build_main(const std::string& env = "") const {
    repo.must("rm -rf ../agent; git push -q origin main");
    const Result upload =
        job(steps_of(".buildkite/whittle-main.yml").front(), "BUILDKITE_BRANCH=main " + env);
    EXPECT_EQ(upload.status, 0) << upload.err;
    Keys ran;
    for (const Node& step : uploaded_steps()) {
      if (!step["command"].present() || step["skip"].present()) continue;
      EXPECT_TRUE(step["plugins"].present());
      const Result result = job(step, "BUILDKITE_BRANCH=main");
      EXPECT_EQ(result.status, 0) << result.err;
      ran.insert(step["key"].text());
    }
    return ran;
  }

  const std::string in_pull_request =
      "BUILDKITE_BRANCH=topic BUILDKITE_PULL_REQUEST=7 BUILDKITE_PULL_REQUEST_BASE_BRANCH=main";
  Sandbox repo{
      {{kPipelineFile,
        R"(- {key: a, command: 'cat $$(echo YQ== | base64 -d).txt', whittle: {map: missing}}
- {key: b, command: 'cat $$(echo Yg== | base64 -d).txt'}
- {key: slow, command: 'true', depends_on: b, whittle: {optional: true}}
)"},
       {"a.txt", "a"},
       {"b.txt", "b"}}};
};

TEST_F(Plugin, MainRecordsAndJudgesAWholePush) {
  repo.must("sed -i 's/ --shadow$//' .buildkite/whittle-main.yml");
  repo.commit();
  EXPECT_EQ(build_main(), (Keys{"a", "b", "whittle-collect"}));
  repo.commit({{"a.txt", "1"}});
  repo.commit();
  EXPECT_EQ(build_main(), (Keys{"a", "whittle-collect"}));
  repo.commit();
  EXPECT_EQ(build_main("BUILDKITE_SOURCE=schedule"), (Keys{"a", "b", "whittle-collect"}));
}

TEST_F(Plugin, JobsLeaveTestsOutOnMainAndInAPullRequest) {
  const std::string python = test_python();
  repo.must("sed -i 's/ --shadow$//' .buildkite/whittle-*.yml");
  repo.commit({{kPipelineFile,
                "- {key: t, command: '" + python + "-Bm pytest -p no:cacheprovider > ../out'}\n"},
               {"test_a.py", "def test_a(): 1\ndef test_b(): 2\n"}});
  const auto said = [&] { return read_file(repo.scratch + "/out"); };
  build_main();
  repo.edit("test_a.py", "1", "11");
  EXPECT_EQ(build_main(), (Keys{"t", "whittle-collect"}));
  EXPECT_TRUE(contains(said(), "1 passed, 1 deselected")) << said();
  repo.must("rm -r ../agent; git checkout -qb topic");
  repo.edit("test_a.py", "2", "assert 0");
  ASSERT_EQ(job(steps_of(".buildkite/whittle-pull-request.yml").at(0), in_pull_request).status, 0);
  const Node step = steps_of("../agent/pipeline.yml").at(0);
  EXPECT_EQ(job(step, in_pull_request).status, 1);
  EXPECT_TRUE(contains(said(), "1 failed, 1 deselected")) << said();
  repo.must("rm ../agent/artifacts/whittle-decision.json");
  EXPECT_EQ(job(step, in_pull_request).status, 1);
  EXPECT_TRUE(contains(said(), "1 failed, 1 passed")) << said();
}

TEST_F(Plugin, ARetryAndALaterPushRunOnlyWhatHasNotPassed) {
  repo.must("sed -i 's/ --shadow$//' .buildkite/whittle-*.yml");
  repo.commit(
      {{kPipelineFile,
        "- {key: t, command: '" + test_python() + "-Bm pytest -p no:cacheprovider > ../out'}\n"},
       {"test_a.py", "def test_a(): 1\ndef test_b(): 2\ndef test_c(): pass\n"},
       {"../api/v2/organizations/o/pipelines/p/builds",
        R"([{"id": "first", "pull_request": {"id": "7"}}, {"id": "main", "pull_request": null}])"}});
  build_main();
  const std::string env = in_pull_request +
                          " WHITTLE_BUILDKITE_TOKEN=t WHITTLE_BUILDKITE_API=file://$PWD/../api "
                          "BUILDKITE_ORGANIZATION_SLUG=o BUILDKITE_PIPELINE_SLUG=p";
  const auto run_job = [&](const std::string& more) {
    job(steps_of("../agent/pipeline.yml").at(0), env + more);
    return read_file(repo.scratch + "/out");
  };
  const auto push = [&] {
    const Result upload = job(steps_of(".buildkite/whittle-pull-request.yml").at(0), env);
    return upload.err + run_job("");
  };
  repo.must("rm -r ../agent; git checkout -qb topic");
  repo.edit("test_a.py", "1\ndef test_b(): 2", "11\ndef test_b(): assert 0");
  EXPECT_TRUE(contains(push(), "1 failed, 1 passed, 1 deselected"));
  EXPECT_TRUE(contains(run_job(" BUILDKITE_RETRY_COUNT=1"), "1 failed, 2 deselected"));
  // After a forced push, the earlier commit is on the server alone.
  repo.must(
      "rm -r ../first; mv ../agent ../first; git push -q origin HEAD:refs/pull/7/head; sed -i "
      "'s/assert 0/22/' test_a.py\n"
      "git commit -qa --amend -m again; git reflog expire --expire=now --all; git gc -q "
      "--prune=now");
  const std::string second = push();
  EXPECT_TRUE(contains(second, "1 passed, 2 deselected")) << second;
}

class MappedBuild : public Plugin {
 protected:
  // Proposes an edit of the Makefile that changes only the program a.
  std::vector<Node> propose(const std::string& steps) {
    repo.must("sed -i 's/ --shadow$//' .buildkite/whittle-*.yml");
    repo.commit({{kPipelineFile, steps},
                 {".gitignore", "build\n"},
                 {"p.c", "int main(int n, char** v) { return n == N; }\n"},
                 {"Makefile",
                  "all:\n\tmkdir -p build; cc -DN=0 -c p.c -o build/a.o; cc build/a.o -o build/a\n"
                  "\tcc -DN=7 p.c -o build/b\n"}});
    build_main();
    repo.must("rm -r ../agent; git checkout -qb topic");
    repo.edit("Makefile", "N=0", "N=1");
    EXPECT_EQ(job(steps_of(".buildkite/whittle-pull-request.yml").at(0), in_pull_request).status,
              0);
    return steps_of("../agent/pipeline.yml");
  }

  // Each uploaded step, with a minus in front if it is skipped.
  std::string uploaded() const {
    Strings words;
    for (const Node& step : uploaded_steps())
      words.push_back((step["skip"].present() ? "-" : "") + step["key"].text() + step.text());
    return join(words, " ");
  }
};

TEST_F(MappedBuild, TheStepsAfterItAreDecidedAgainOrElseAsAtFirst) {
  const auto first = propose(
      "[{command: make, whittle: {map: build}}, wait, {key: a, command: build/a}, {key: b, "
      "command: build/b}]");
  ASSERT_EQ(uploaded(), "whittle-make whittle-again");
  EXPECT_EQ(job(first[1], in_pull_request).status, 0);
  EXPECT_EQ(uploaded(), "wait a b");
  EXPECT_EQ(job(first[0], in_pull_request).status, 0);
  const Result again = job(first[1], in_pull_request);
  EXPECT_EQ(uploaded(), "wait a -b") << again.err;
  repo.must("echo damaged | tee ../agent/artifacts/.whittle-recordings/*");
  EXPECT_EQ(job(first[1], in_pull_request).status, 0);
  EXPECT_EQ(uploaded(), "wait a b");
  repo.must("rm ../agent/artifacts/whittle-later.yml");
  EXPECT_NE(job(first[1], in_pull_request).status, 0);
}

TEST_F(MappedBuild, OnlyWhatDependsOnItIsHeldBack) {
  const std::string build = "{key: m, command: make, whittle: {map: build}}";
  const auto first =
      propose("[{group: g, steps: [" + build +
              ", {key: a, command: build/a, depends_on: m}]}, "
              "{key: lint, command: 'true'}, {key: last, command: 'true', depends_on: a}]");
  ASSERT_EQ(uploaded(), "m lint whittle-again");
  job(first[2], in_pull_request);
  EXPECT_EQ(uploaded(), "a last");
}

TEST_F(MappedBuild, AGroupThatHasAWaitIsNotParted) {
  propose(
      "[{group: g, steps: [{key: m, command: make, whittle: {map: build}}, wait, {key: a, command: "
      "build/a}]}]");
  EXPECT_EQ(uploaded(), "m wait a");
}

// Mounts stand in for the container, which has neither whittle nor the agent's variables.
TEST_F(Plugin, AStepInAContainerIsRecordedWithNoMountsOfItsOwn) {
  repo.commit({{kPipelineFile,
                "- {key: a, command: cat a.txt, parallelism: 2, plugins: [docker#v5: {image: x, "
                "volumes: ['/a:/a']}]}"}});
  job(steps_of(".buildkite/whittle-main.yml").front(), "BUILDKITE_BRANCH=main");
  const Node step = steps_of("../agent/pipeline.yml").at(0);
  const Strings volumes = step["plugins"].items().at(1)["docker#v5"]["volumes"].as_strings("");
  ASSERT_EQ(volumes.size(), 3U);
  std::string inside = "mount -t tmpfs none /mnt; cp -r . /mnt/app; rm -r /mnt/app/.git\n";
  for (const std::string& volume : {volumes[1], volumes[2]}) {
    const auto parts = split(volume, ":");
    inside += fmt::format("mkdir -p {1}; mount --bind {0} {1}\n", parts[0], parts[1]);
  }
  inside += "cd /mnt/app; env -i PATH=/usr/bin:/bin sh -ec " + shell_quoted(step["command"].text());
  const Result result =
      job(step.with("command", Node::string("unshare -rm sh -ec " + shell_quoted(inside) +
                                            "; cat .whittle-recordings/*.recording")),
          "BUILDKITE_PARALLEL_JOB=1 BUILDKITE_PARALLEL_JOB_COUNT=2 WHITTLE_CONTAINER=" +
              step["env"]["WHITTLE_CONTAINER"].text());
  for (const std::string& part :
       Strings{"shard\t1/2", "commit\t" + repo.must("git rev-parse HEAD"), "/mnt/app/a.txt"})
    EXPECT_TRUE(contains(result.out, part)) << part << result.err;
}

// A container is told only the variables that the plugin lists.
TEST_F(Plugin, TheRecorderInAContainerKnowsEachProposedChange) {
  const Node step =
      Node::map()
          .with("plugins", Node::list({}))
          .with("command",
                Node::string("env -i PATH=\"$PATH\" sh -c '. .whittle-recordings/job/env; "
                             "whittle-record --step a --out r -- true'; cat r/*.recording"));
  const auto is_marked = [&](const std::string& env) {
    const Result result = job(step, "WHITTLE_CONTAINER=true " + env);
    EXPECT_EQ(result.status, 0) << result.err;
    return contains(result.out, "proposal\ttrue");
  };
  EXPECT_FALSE(is_marked("BUILDKITE_PULL_REQUEST=false"));
  for (const recorder::ProposedChange& change : recorder::kProposedChanges) {
    if (change.platform != "buildkite") continue;
    const std::string env =
        fmt::format("{}={}", change.variable, replace_all(change.value, "*", "7"));
    EXPECT_TRUE(is_marked(env)) << env;
  }
}

TEST_F(Plugin, ItsHookUploadsForAStepWithPluginsAndNeverFailsIt) {
  repo.commit({{kPipelineFile, "- {key: a, command: cat a.txt, plugins: [ecr#v2]}"}});
  job(steps_of(".buildkite/whittle-main.yml").front(), "BUILDKITE_BRANCH=main");
  const Node step = steps_of("../agent/pipeline.yml").at(0);
  EXPECT_FALSE(step["artifact_paths"].present());
  const Node hooked = step.with("command", Node::string("(" + step["command"].text() + "\n)\n. " +
                                                        kPlugin + "/hooks/post-command"));
  const std::string env = "WHITTLE_UPLOAD=" + step["env"]["WHITTLE_UPLOAD"].text();
  EXPECT_EQ(job(hooked, env).status, 0);
  repo.must("ls ../agent/artifacts/.whittle-recordings/*.recording");
  const Result lost = job(hooked, env + " AGENT=/dev/null");
  EXPECT_EQ(lost.status, 0);
  EXPECT_TRUE(contains(lost.err, "the recording was not uploaded")) << lost.err;
}

TEST_F(Plugin, ItsHookNeedsNoBash) {
  const std::string hook = repo.root + "/" + kPlugin + "/hooks/pre-command";
  EXPECT_TRUE(read_file(hook).starts_with("#!/bin/sh\n"));
  const std::string sourced = "BUILDKITE_HOOK_PATH=" + hook + " /bin/dash -euc '. " + hook;
  EXPECT_EQ(repo.must("PATH=/none " + sourced + "; echo $PATH'"), "/none");
  EXPECT_TRUE(repo.must(sourced + "; command -v whittle-buildkite'").starts_with(repo.root));
}

TEST_F(Plugin, MainRerunsAStepThatFailedLastTime) {
  repo.commit({{kPipelineFile,
                "- {key: a, command: 'true', if_changed: a.txt}\n- {key: b, command: 'true', "
                "if_changed: b.txt}\n"}});
  build_main();
  repo.commit();
  repo.must(
      "! whittle record --step b --out ../failed -- false; whittle collect ../failed; git push -qf "
      "origin refs/whittle/evidence");
  repo.commit({{"a.txt", "1"}});
  EXPECT_EQ(build_main(), (Keys{"a", "b", "whittle-collect"}));
  repo.commit({{"a.txt", "2"}});
  EXPECT_EQ(build_main(), (Keys{"a", "whittle-collect"}));
}

TEST_F(Plugin, EachPartOfALargePipelineIsUploaded) {
  ASSERT_EQ(job(steps_of(".buildkite/whittle-pull-request.yml").front(),
                in_pull_request + " WHITTLE_JOB_LIMIT=1")
                .status,
            0);
  EXPECT_EQ(repo.must("grep -c ^steps: ../agent/uploads ../agent/pipeline.yml"),
            "../agent/uploads:3\n../agent/pipeline.yml:1");
}

TEST_F(Plugin, ShadowAnnotatesAndEndsWithTheScore) {
  build_main();
  repo.must("git update-ref -d refs/whittle/evidence; git checkout -qb topic");
  repo.commit({{"a.txt", "1"}});
  ASSERT_EQ(job(steps_of(".buildkite/whittle-pull-request.yml").at(0), in_pull_request).status, 0);
  const Node score = steps_of("../agent/pipeline.yml").back();
  EXPECT_FALSE(steps_of("../agent/pipeline.yml").at(1)["skip"].present());
  EXPECT_TRUE(contains(annotation("whittle"), "1 of 3 steps")) << annotation("whittle");
  repo.write({{"../agent/outcome-b", "passed"}});
  EXPECT_EQ(job(score, in_pull_request).status, 0);
  EXPECT_TRUE(annotation("whittle-score").starts_with("success\nNo miss"));
  repo.write({{"../agent/outcome-b", "hard_failed"}});
  EXPECT_EQ(job(score, in_pull_request).status, 1);
  EXPECT_TRUE(annotation("whittle-score")
                  .starts_with("error\nwhittle would have skipped 1 step that failed"));
}

TEST_F(Plugin, CollectingAndScoringOutliveAFailureAndWaitForNoBlock) {
  repo.commit(
      {{kPipelineFile, "[{command: a}, wait, {key: b, command: b}, {block: go}, {command: c}]"}});
  const auto steps =
      yaml::parse("", repo.generate("--record --shadow --score").out)["steps"].items();
  ASSERT_EQ(steps.size(), 7U);
  for (const Node& own : {steps[3], steps[4]}) {
    EXPECT_EQ(own["depends_on"].as_strings(""), (Strings{steps[0]["key"].text(), "b"}));
    EXPECT_EQ(own["allow_dependency_failure"].text(), "true");
  }
}

TEST_F(Plugin, AFailedFetchIsNotCalledNoEvidence) {
  const Node upload = steps_of(".buildkite/whittle-pull-request.yml").front();
  EXPECT_TRUE(contains(job(upload, in_pull_request).err, "there is no refs/whittle/evidence yet"));
  repo.must("rm -rf ../origin");
  EXPECT_TRUE(contains(job(upload, in_pull_request).err, "cannot fetch refs/whittle/evidence"));
}

TEST_F(Plugin, PickerUploadsWhatWasPickedWithWhatItNeeds) {
  build_main();
  repo.must("git checkout -qb topic");
  repo.commit({{"a.txt", "1"}});
  const Node upload = steps_of(".buildkite/whittle-pull-request.yml").front();
  ASSERT_EQ(job(upload.with("command", Node::string("whittle-buildkite upload --picker")),
                in_pull_request)
                .status,
            0);
  const std::vector<Node> first = steps_of("../agent/pipeline.yml");
  EXPECT_EQ(first.at(3)["fields"].items().at(0)["options"].items().size(), 2U);
  repo.write({{"../agent/whittle-pick", "slow"}});
  ASSERT_EQ(job(first.at(4), in_pull_request).status, 0);
  const std::vector<Node> second = steps_of("../agent/pipeline.yml");
  ASSERT_EQ(second.size(), 2U);
  EXPECT_TRUE(second[0]["key"].text().starts_with("b-picked"));
  EXPECT_EQ(second[1]["depends_on"].items().back().text(), second[0]["key"].text());
}

TEST_F(Plugin, InstallsATarballOnlyIfItsChecksumHolds) {
  repo.must(
      "mkdir -p ../t/whittle/bin; printf '#!/bin/sh\\necho packaged' > ../t/whittle/bin/whittle; "
      "chmod +x ../t/whittle/bin/whittle; tar -C ../t -czf ../w.tgz whittle");
  const Node step = Node::map()
                        .with("plugins", Node::list({}))
                        .with("command", Node::string("whittle --version"));
  const std::string url =
      "XDG_CACHE_HOME=$PWD/../cache BUILDKITE_PLUGIN_WHITTLE_URL=file://$PWD/../w.tgz "
      "BUILDKITE_PLUGIN_WHITTLE_SHA256=";
  const Result refused = job(step, url + "00");
  EXPECT_EQ(refused.status, 0);
  EXPECT_EQ(refused.out, repo.shell("whittle --version").out);
  EXPECT_TRUE(contains(refused.err, "does not have the sha256"));
  EXPECT_EQ(job(step, url + repo.must("sha256sum ../w.tgz").substr(0, 64)).out, "packaged\n");
}

// agent-stack-k8s runs the plugin's hooks and the command in the step's own image.
TEST_F(Plugin, AStepInAPodInstallsWhittleAndIsRecordedWithNoBash) {
  repo.commit({{kPipelineFile,
                "- {key: a, command: cat a.txt, plugins: [kubernetes: {podSpec: {containers: "
                "[image: x]}}]}"}});
  job(steps_of(".buildkite/whittle-main.yml").front(), "BUILDKITE_BRANCH=main");
  const Node step = steps_of("../agent/pipeline.yml").at(0);
  repo.must(
      "cd ..; mkdir -p pod release/bin; cp $(dirname $(command -v whittle))/*whittle-record* "
      "release/bin; cp release/bin/whittle-record release/bin/whittle; tar -czf release.tgz "
      "release\n"
      "for tool in sh cat cut dirname gzip mkdir mktemp mv python3 rm sha256sum tar tr; do\n"
      "  ln -s $(PATH=/usr/bin command -v $tool) pod; done");
  const std::string script = ". " + std::string(kPlugin) + "/hooks/pre-command\n" +
                             replace_all(step["command"].text(), "$$", "$");
  repo.must(
      "env -i PATH=$PWD/../pod HOME=$PWD/.. "
      "BUILDKITE_PLUGIN_WHITTLE_URL=file://$PWD/../release.tgz "
      "BUILDKITE_PLUGIN_WHITTLE_SHA256=$(sha256sum < ../release.tgz | cut -c1-64) sh -ec " +
      shell_quoted(script) + "; grep -qa a.txt .whittle-recordings/*.recording");
  EXPECT_EQ(step["env"]["WHITTLE_UPLOAD"].text(), "true");
}

TEST_F(MappedBuild, AnotherGeneratorsStepsAreHeldBackToo) {
  propose(
      "[{key: m, command: make, whittle: {map: build}}, {key: a, command: build/a, depends_on: "
      "m}, {key: b, command: build/b, depends_on: m}]");
  repo.write({{"../theirs.yml",
               "[{key: m, command: make}, {key: a, command: [echo, build/a], depends_on: m}, "
               "{key: b, command: [echo, build/b], depends_on: m}]"}});
  const Node upload =
      steps_of(".buildkite/whittle-main.yml")
          .front()
          .with("command", Node::string("whittle-buildkite upload --apply-to ../theirs.yml"));
  EXPECT_EQ(job(upload, in_pull_request).status, 0);
  const auto first = uploaded_steps();
  ASSERT_EQ(uploaded(), "m whittle-again");
  for (const Node& step : first) EXPECT_EQ(job(step, in_pull_request).status, 0);
  EXPECT_EQ(uploaded(), "a -b");
}

}  // namespace
}  // namespace whittle::test
