// Containers that a job's script starts, with the stand-in for Docker in engine/.
#include <fmt/core.h>

#include "base/shell_words.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

// The lines of shell that put the engine on the PATH. It has the images `linux` and `foreign`, in
// which no program of glibc's can start.
std::string with_engine(const std::string& more_config = "") {
  return fmt::format(
      R"(export ENGINE=$PWD/../engine PATH={0}/tests/recorder/engine:$PATH
[ -d $ENGINE ] || {{
  mkdir -p $ENGINE/linux/root/app $ENGINE/foreign/root/bin
  cp -a /bin /lib /lib64 $ENGINE/linux/root
  git archive HEAD 2> /dev/null | tar -xC $ENGINE/linux/root/app 2> /dev/null || true
  echo '{{"Host": ["/usr", "/etc", "{1}"] {2}}}' > $ENGINE/linux/config.json
  echo {{}} > $ENGINE/foreign/config.json
  echo 'int main() {{}}' | cc -static -xc - -o $ENGINE/foreign/root/bin/true
}}
)",
      WHITTLE_SOURCE, tools_folder(), more_config);
}

const Commands kJobAndBystander{{"a", ""}, {"bystander", ""}};

class Engine : public PythonTest {
 protected:
  // Returns what the job printed.
  static std::string record(const Recorded& repo, const std::string& script,
                            const std::string& config = "") {
    repo.write({{"../job.sh", script}});
    return repo.must(with_engine(config) +
                     "whittle record --step a --out ../recordings -- sh -e ../job.sh");
  }
  static std::string collect(const Recorded& repo) {
    return repo.must(
        "whittle record --step bystander --out ../recordings -- cat $(git ls-files '*spare.txt')\n"
        "whittle collect --evidence ../evidence ../recordings 2>&1; rm -r ../recordings");
  }

  const Files files{{"used.txt", "1"}, {"spare.txt", "1"}};
};

TEST_F(Engine, RunExecAndComposeAreFollowed) {
  const Result result =
      Sandbox(files).shell(with_engine() + WHITTLE_SOURCE "/.ci/follow-containers linux foreign");
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(Engine, TheCommandIsWhatDockerWouldHaveRun) {
  const Recorded repo(kJobAndBystander, files);
  const std::string script =
      "docker run --rm linux; docker run linux given 'two words'\n"
      "docker run --entrypoint printf linux '%s\\n' own; docker run --entrypoint= linux echo bare\n"
      "echo input | docker run -ie A=1 --shm-size=1g -w /app --entrypoint sh linux -c 'cat; echo "
      "$A $PWD'\n"
      "docker run --entrypoint sh linux -c 'exit 7' || echo $?\n"
      "docker run --entrypoint absent linux || echo $?\n"
      "docker run --name kept linux; docker commit kept made\n";
  const std::string config = R"(, "Entrypoint": ["echo", "entry"], "Cmd": ["default"])";
  const std::string expected =
      "entry default\nentry given two words\nown\nbare\ninput\n1 /app\n7\n127\nentry default";
  EXPECT_EQ(record(repo, script, config), expected);
  EXPECT_EQ(repo.must(with_engine() + "docker run made"), "entry default");
  EXPECT_EQ(repo.must(with_engine() + "rm -r ../engine/made; sh -e ../job.sh"), expected);
}

TEST_F(Engine, AnImagesCopyOfTheSourcesCountsAsTheOriginal) {
  const Recorded repo(kJobAndBystander, {{"data/used.txt", "used"}, {"data/spare.txt", "spare"}});
  EXPECT_EQ(record(repo, "docker run --rm -w /app linux cat data/used.txt"), "used");
  collect(repo);
  EXPECT_EQ(repo.runs_for({{"data/used.txt", "2"}}), Keys{"a"});
  EXPECT_EQ(repo.runs_for({{"data/spare.txt", "2"}}), Keys{"bystander"});
}

// As the real one, it cannot be followed, and gives its command few of the job's variables.
constexpr const char* kSudo = R"(#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char** argv) {
  char *path = strdup(getenv("PATH")), *engine = strdup(getenv("ENGINE"));
  while (**++argv == '-') argv += strcmp(*argv, "-u") == 0;
  clearenv();
  setenv("PATH", path, 1), setenv("ENGINE", engine, 1), setenv("ALLOWED", "yes", 1);
  return execvp(*argv, argv);
})";

TEST_F(Engine, APlainSudoIsFollowedAndStillStartsTheClient) {
  const std::string container =
      " -e ALLOWED -v $PWD:/src linux sh -c 'echo $ALLOWED; cat /src/used.txt'";
  for (const auto& [script, followed] : std::map<std::string, bool>{
           {"sudo docker pull linux; sudo -E -n docker run" + container, true},
           {"sudo docker run -d --name c -v $PWD:/src linux sleep 60\n"
            "sudo docker exec -e ALLOWED c sh -c 'echo $ALLOWED; cat /src/used.txt'\n"
            "sudo docker rm -f c",
            true},
           {"sudo -u other docker run" + container, false}}) {
    const Recorded repo(kJobAndBystander, files);
    repo.write({{"../sudo.c", kSudo}});
    repo.must("mkdir ../bin; cc -static ../sudo.c -o ../bin/sudo");
    EXPECT_EQ(record(repo, "PATH=$PWD/../bin:$PATH\n" + script), "yes\n1") << script;
    const std::string said = collect(repo);
    EXPECT_EQ(contains(said, "sudo, which"), !followed) << said;
    EXPECT_TRUE(repo.runs_for({{"used.txt", "2"}}).contains("a")) << script;
    EXPECT_EQ(repo.runs_for({{"spare.txt", "2"}}).contains("a"), !followed) << script;
  }
}

TEST_F(Engine, ComposeUpRunsAsItWasWrittenAndSaysWhy) {
  const Recorded repo(kJobAndBystander, files);
  repo.write({{"../bin/docker", "#!/bin/sh\necho \"$@\" ${LD_AUDIT:-plain}; exit 3\n"}});
  EXPECT_EQ(record(repo, "chmod +x ../bin/docker; ../bin/docker compose up -d db || echo $?"),
            "compose up -d db plain\n3");
  EXPECT_TRUE(contains(collect(repo), "uses `compose up`; of Compose, only `run` is followed"));
  EXPECT_TRUE(repo.runs_for({{"spare.txt", "2"}}).contains("a"));
}

TEST_F(Engine, AServerThatIsKilledOrOutlivesTheJobStillReports) {
  for (const std::string end : {"docker rm -f c", "true"}) {
    const Recorded repo(kJobAndBystander, files);
    record(repo,
           "docker run -d --name c -v $PWD:/src linux sh -c 'cat /src/used.txt > /src/up; exec "
           "sleep 60'\nuntil [ -s up ]; do sleep 0.05; done; rm up; sleep 0.3; " +
               end);
    repo.shell(with_engine() + "docker rm -f c");
    const std::string said = collect(repo);
    EXPECT_EQ(repo.runs_for({{"used.txt", "2"}}), Keys{"a"}) << said;
    EXPECT_EQ(repo.runs_for({{"spare.txt", "2"}}), Keys{"bystander"}) << said;
  }
}

TEST_F(Engine, WhatCannotBeFollowedRunsAsItDidAndSaysWhy) {
  for (const auto& [script, why] : std::map<std::string, std::string>{
           {"docker run foreign true", "cannot start the recorder in foreign"},
           {"docker run --novel value linux true", "has a flag that whittle does not know"},
           {"docker build .", "builds an image"},
           {"docker load", "has its work done elsewhere"},
           {"docker create --name c linux true", "the recorder in linux never reported"},
           {"docker run --name c linux true; docker start -a c", "starts c again"},
           {"docker start -a made", "starts made, which the job did not create"},
           {"docker exec early true", "enters early, which it was not followed into"},
           {"docker run -d --name c linux sleep 60\n"
            "docker exec c sh -c '(sleep 0.5; cat /app/used.txt) > /dev/null 2>&1 &'\n"
            "sleep 1.5; docker rm c",
            "a process in c went on after its recorder had ended"}}) {
    const Recorded repo(kJobAndBystander, files);
    repo.must(with_engine() +
              "docker create --name made linux true\n"
              "docker run -d --name early linux sleep 60");
    record(repo, script);
    repo.must(with_engine() + "docker rm early");
    const std::string said = collect(repo);
    EXPECT_TRUE(contains(said, why)) << script << "\n" << said;
    EXPECT_EQ(repo.runs_for({{"spare.txt", "2"}}), (Keys{"a", "bystander"})) << script;
  }
}

const Files kTwoFunctions{
    {"lib/calc.py", functions({"add(a, b): return a + b", "mul(a, b): return a * b"})},
    {"tests/test_add.py",
     "from lib.calc import add\n" + functions({"test_add(): assert add(2, 3) == 5"})},
    {"tests/test_mul.py",
     "from lib.calc import mul\n" + functions({"test_mul(): assert mul(2, 3) == 6"})}};

// For a job that sets the engine up by itself.
std::string in_engine(const std::string& script) {
  return "export ENGINE=$PWD/../engine PATH=" WHITTLE_SOURCE
         "/tests/recorder/engine:$PATH; mkdir -p $ENGINE/linux/root; cp -an /bin /lib /lib64 "
         "$ENGINE/linux/root; echo '{\"Host\": [\"/usr\", \"/etc\", \"" +
         tools_folder() + "\"]}' > $ENGINE/linux/config.json; " + script;
}

TEST_F(Engine, TestsAreLeftOutInEachOfAJobsContainers) {
  const PytestProject project(
      python, kTwoFunctions,
      in_engine("docker run -v $PWD:/src -w /src linux PYTEST tests/test_0.py tests/test_add.py; "
                "docker run -v $PWD:/other -w /other linux PYTEST tests/test_mul.py"));
  EXPECT_EQ(project.first.passed, (Keys{"test_add", "test_aside", "test_mul"}))
      << project.first.output;
  EXPECT_EQ(project.selects("lib/calc.py", "a + b", "b + a"), Keys{"test_add"});
  project.edit("lib/calc.py", "a * b", "a - b");
  const PytestProject::Run run = project.build();
  EXPECT_EQ(run.failed, Keys{"test_mul"}) << run.output;
  EXPECT_EQ(run.passed, Keys{});
  EXPECT_NE(run.status, 0);
}

TEST_F(Engine, TestsAreLeftOutInAContainerThatIsCreatedAndThenStarted) {
  const auto job = [](const std::string& start) {
    return in_engine("docker create --name c -v $PWD:/src -w /src linux PYTEST; " + start);
  };
  const PytestProject project(python, kTwoFunctions, job("docker start -a c"));
  project.edit("lib/calc.py", "a * b", "a - b");
  const PytestProject::Run run = project.build();
  EXPECT_EQ(run.failed, Keys{"test_mul"}) << run.output;
  EXPECT_EQ(run.passed, Keys{});
  EXPECT_NE(run.status, 0);

  const PytestProject counted(python, kTwoFunctions, job("docker start -a c | grep '3 passed'"));
  counted.edit("lib/calc.py", "a * b", "b * a");
  EXPECT_EQ(counted.build().status, 0);
}

TEST_F(Engine, TestsOfAnInstalledPackageAreToldApartWithNoCheckoutMounted) {
  const PytestProject project(
      python, kTwoFunctions,
      in_engine("R=$ENGINE/linux/root; rm -rf $R/app $R/site-packages; mkdir $R/app "
                "$R/site-packages; cp -r tests pytest.ini $R/app; cp -r lib $R/site-packages; "
                "docker run -e PYTHONPATH=/site-packages -w /app linux PYTEST"));
  EXPECT_EQ(project.first.passed.size(), 3U) << project.first.output;
  // Again, now that the image is there, since `cp` reads every file.
  project.must("whittle record --step t --tests --out ../again -- sh -ec " +
               shell_quoted(project.command.substr(0, project.command.find("R=")) +
                            project.command.substr(project.command.find("docker run"))) +
               "; whittle collect --evidence ../evidence ../again");
  EXPECT_EQ(project.selects("lib/calc.py", "a + b", "b + a"), Keys{"test_add"});
}

TEST_F(Engine, EveryTestRunsWhereTheHostCountsThem) {
  const PytestProject project(
      python, kTwoFunctions,
      in_engine("docker run -v $PWD:/src -w /src linux PYTEST | grep '3 passed'"));
  project.edit("lib/calc.py", "a + b", "b + a");
  const PytestProject::Run run = project.build();
  EXPECT_EQ(run.status, 0) << run.output;
}

TEST_F(Engine, AListedBuilderOfAnImageAlwaysStartsAndLeavesTestsOut) {
  const PytestProject project(
      python,
      merged(kTwoFunctions, {{"Dockerfile", "FROM scratch\n"},
                             {".whittle.yaml", "tests: true\nimages: {ci: {built_by: t}}\n"}}),
      in_engine("docker build .; docker run -v $PWD:/src -w /src linux PYTEST"));
  EXPECT_EQ(project.runs_for({{"lib/unused.py", "x = 1\n"}}), Keys{"t"});
  project.edit("lib/calc.py", "a + b", "b + a");
  EXPECT_EQ(project.build().passed, Keys{"test_add"});
  project.edit("Dockerfile", "scratch", "other");
  EXPECT_EQ(project.build().passed.size(), 3U);
}

}  // namespace
}  // namespace whittle::test
