// Single tests through `generate`, `run`, `collect` and the reports, and on a laptop.
#include "base/files.h"
#include "base/json.h"
#include "recorder/format.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using SingleTests = PythonTest;

const Files kCalc{
    {"lib/calc.py", functions({"add(a, b): return a + b", "mul(a, b): return a * b"})},
    {"tests/test_calc.py",
     "from lib.calc import add, mul\n" +
         functions({"test_add(): assert add(2, 3) == 5", "test_mul(): assert mul(2, 3) == 6"})}};
const Keys kAll{"test_aside", "test_add", "test_mul"};

TEST_F(SingleTests, PartialRunsAreCarriedForwardAndAFailureStaysSelected) {
  PytestProject repo(python, kCalc);
  repo.edit("lib/calc.py", "a + b", "a - b");
  const PytestProject::Run broken = repo.merge();
  EXPECT_EQ(std::tuple(broken.status, broken.failed, broken.passed),
            std::tuple(1, Keys{"test_add"}, Keys{}));
  EXPECT_EQ(repo.selects({{"README.md", ""}}), Keys{"test_add"});
  repo.edit("lib/calc.py", "a - b", "b + a");
  EXPECT_EQ(repo.merge().passed, Keys{"test_add"});
  EXPECT_EQ(repo.selects("lib/calc.py", "a * b", "b * a"), Keys{"test_mul"});
  EXPECT_EQ(repo.runs_for("lib/calc.py", "a * b", "a * b  # why"), Keys{});
  // The evidence is now a commit behind, first with no `collect` and then with one of no
  // recordings.
  repo.base = repo.edit("lib/calc.py", "a * b", "add(a * b, 0)");
  EXPECT_EQ(repo.selects("lib/calc.py", "b + a", "a + b"), (Keys{"test_add", "test_mul"}));
  repo.must("whittle collect --evidence ../evidence");
  EXPECT_EQ(repo.selects("lib/calc.py", "b + a", "a + b"), (Keys{"test_add", "test_mul"}));
}

TEST_F(SingleTests, ATestThatWasLeftOutWithNoGroundRunsNextTime) {
  PytestProject repo(python, kCalc);
  const std::string first = repo.base;
  repo.base = repo.edit("lib/calc.py", "a * b", "b * a");
  repo.edit("lib/calc.py", "a + b", "b + a");
  // The decision is forged: it leaves out test_mul too.
  repo.must("git checkout -q " + first);
  repo.edit("lib/calc.py", "a + b", "b + a");
  Json forged = parse_json(
      repo.must("whittle generate --evidence ../evidence --format json --base " + first));
  repo.must("git checkout -q main");
  forged["head"] = repo.base = repo.must("git rev-parse HEAD");
  repo.write({{"../forged.json", forged.dump()}});
  EXPECT_EQ(
      repo.tally("whittle run --step t --decision ../forged.json --record ../r -- " + repo.command)
          .passed,
      Keys{"test_add"});
  EXPECT_TRUE(
      contains(repo.must("whittle collect --evidence ../evidence ../r"), "left out 1 test that"));
  EXPECT_EQ(repo.selects({{"README.md", ""}}), Keys{"test_mul"});
}

TEST_F(SingleTests, ARunnerThatAFailedJobNeverStartedLeavesNothingOut) {
  PytestProject repo(python, merged(kCalc, {{"lib/aside.py", "def lower(text): return 0\n"}}),
                     "PYTEST; PYTEST -k calc");
  ASSERT_EQ(repo.first.failed, Keys{"test_aside"});
  repo.edit("lib/aside.py", "0", "'a'");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(run.passed, kAll);
  EXPECT_TRUE(contains(run.output, "1 passed, 2 deselected")) << run.output;
}

TEST_F(SingleTests, WorkersLeaveOutAlikeAndNoTestLeftIsAPass) {
  const PytestProject repo(python, kCalc, "PYTEST -n 2 -k calc");
  EXPECT_EQ(repo.selects("lib/calc.py", "a * b", "b * a"), Keys{"test_mul"});
  repo.edit("lib/calc.py", "def add", "assert True\ndef add");
  const PytestProject::Run none = repo.build();
  EXPECT_EQ(std::pair(none.status, none.passed), std::pair(0, Keys{})) << none.output;
  repo.commit({{"tests/test_calc.py", "\n"}});
  EXPECT_EQ(repo.build().status, 5);
}

TEST_F(SingleTests, ARunnerThatATestStartsLeavesNothingOut) {
  const PytestProject repo(
      python,
      merged(kCalc, {{"tests/test_nested.py",
                      "import subprocess, sys\n" +
                          functions({"test_nested(): assert b'1 passed' in "
                                     "subprocess.check_output([sys.executable, '-Bm', 'pytest', "
                                     "'-p', 'no:cacheprovider', 'tests/test_0.py'])"})}}));
  repo.edit("tests/test_nested.py", "assert", "assert 1 and");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(run.passed, Keys{"test_nested"}) << run.output;
}

TEST_F(SingleTests, AllRunAndSayWhyUnderAThresholdOrWithNoDataOfTheirOwn) {
  PytestProject repo(python, merged(kCalc, {{".gitignore", ".coverage\n"}}));
  const std::string plain = repo.command;
  const auto why_after = [&](const std::string& record) {
    repo.must("rm -rf ../r ../evidence; whittle record --step t --out ../r " + record +
              "; whittle collect --evidence ../evidence ../r");
    repo.edit("lib/calc.py", "a + b", "b + a");
    const PytestProject::Run run = repo.build();
    repo.must("git reset -q --hard HEAD^");
    EXPECT_EQ(run.passed, kAll) << record;
    return run.output;
  };
  EXPECT_TRUE(contains(why_after("-- " + plain), "its tests were not recorded"));
  EXPECT_TRUE(contains(why_after("--tests -- sh -ec '" +
                                 replace_all(plain, "-m pytest", "-m coverage run -m pytest") +
                                 "; " + python + "-Bm coverage report --fail-under=1'"),
                       "coverage threshold"));
  EXPECT_TRUE(contains(why_after("--tests -- " + replace_all(plain, "-B -m", "-BE -m")),
                       "no test of pytest, unittest, ctest, GoogleTest or Catch2 ran"));
}

TEST_F(SingleTests, CoverageDoesNotSeeThePlugIn) {
  const PytestProject repo(python, merged(kCalc, {{".gitignore", ".coverage\n"}}));
  const std::string report =
      repo.must("whittle record --step t --out ../r --tests -- " +
                replace_all(repo.command, "-m pytest", "-m coverage run -m pytest") + "; " +
                python + "-Bm coverage report");
  EXPECT_TRUE(contains(report, "lib/calc.py") && !contains(report, ".whittle-")) << report;
}

TEST_F(SingleTests, AMalformedScopeOrDecisionRunsEveryTest) {
  const PytestProject repo(python, kCalc);
  repo.edit("lib/calc.py", "a + b", "b + a");
  repo.build();
  repo.must("sed -i 's/\"leave_state\": \"\"/\"leave_state\": 7/' ../decision.json");
  EXPECT_EQ(
      repo.tally("whittle run --step t --decision ../decision.json -- " + repo.command).passed,
      kAll);

  const std::string file = repo.must("ls $PWD/../recordings/*");
  std::string bytes = read_file(file);
  bytes.replace(bytes.rfind('\0', bytes.size() - 2) + 1, std::string::npos,
                std::string("u8\t99999999") + '\0');
  write_file_atomically(
      file, bytes + "$" + std::to_string(whittle_checksum(bytes.data(), bytes.size())) + '\0');
  EXPECT_TRUE(contains(repo.must("whittle collect --evidence ../evidence ../recordings 2>&1"),
                       "malformed"));
  EXPECT_EQ(repo.build().passed, kAll);
}

TEST_F(SingleTests, ReportsCountThemAndExplainTakesAnId) {
  const PytestProject repo(python, kCalc);
  repo.edit("lib/calc.py", "a + b", "b + a");
  const std::string flags = " --evidence ../evidence --base HEAD^ ";
  EXPECT_TRUE(contains(repo.must("whittle report" + flags), "1 of 3 tests"));
  EXPECT_TRUE(contains(repo.must("whittle explain" + flags + "tests/test_calc.py::test_add"),
                       "runs in t: lib/calc.py: entered add"));
  EXPECT_TRUE(contains(repo.must("whittle explain" + flags + "tests/test_calc.py::test_mul"),
                       "left out in t"));
  EXPECT_TRUE(contains(repo.must("whittle explain" + flags + "tests/test_calc.py::test_x"),
                       "in no recording"));
}

TEST_F(SingleTests, InShadowAllRunAndScoreNamesAFailureThatWouldHaveBeenLeftOut) {
  const PytestProject repo(
      python,
      merged(kCalc, {{"tests/test_env.py",
                      "import os\n" + functions({"test_env(): assert 'BAD' not in os.environ"})}}));
  repo.edit("lib/calc.py", "a + b", "a - b");
  EXPECT_EQ(repo.build("--shadow").passed, (Keys{"test_aside", "test_mul", "test_env"}));
  const auto score = [&](const std::string& env) {
    return repo.shell("rm -rf ../r; " + env +
                      " whittle run --step t --decision ../decision.json --record ../r -- " +
                      repo.command +
                      " > /dev/null || true; whittle score --decision ../decision.json --result "
                      "t=failed --recordings ../r");
  };
  const Result caught = score("");
  EXPECT_EQ(caught.status, 0) << caught.out << caught.err;
  const Result missed = score("BAD=1");
  EXPECT_EQ(missed.status, 1);
  EXPECT_TRUE(contains(missed.out, "t: tests/test_env.py::test_env")) << missed.out;
  EXPECT_TRUE(contains(repo.must("whittle score --decision ../decision.json --result t=failed"),
                       "No miss is known"));
}

TEST_F(SingleTests, AStepKeepsItsShardsAndEachOfThemMustReport) {
  const std::string sleeper = "import time\n" + functions({"test_slow(): time.sleep(0.5)"});
  Sandbox repo(merged(
      kCalc, {{".whittle.yaml", "tests: true"},
              {"tests/test_slow.py", sleeper},
              {kPipelineFile,
               "- {key: t, parallelism: 2, command: '$$RUN $$BUILDKITE_PARALLEL_JOB_COUNT'}\n"}}));
  const std::string pytest = python + "-Bm pytest -p no:cacheprovider tests";
  repo.must("whittle record --tests --step t --out ../r --shard 0/2 -- " + pytest +
            " -k slow; whittle record --tests --step t --out ../r --shard 1/2 -- " + pytest +
            " -k calc; whittle collect --evidence ../evidence ../r");
  repo.edit("lib/calc.py", "a + b", "b + a");
  EXPECT_TRUE(contains(repo.generate("--save-decision ../decision.json").out, "parallelism: 2"));
  EXPECT_EQ(repo.must("jq '.steps[0].tests.shards' ../decision.json"), "2");
  const auto collected_after = [&](const std::string& shard, const std::string& tests) {
    return repo.must(
        "whittle run --step t --decision ../decision.json --record ../r2 --shard " + shard +
        " -- " + pytest + " -k " + tests +
        "; rm -rf ../e; cp -r ../evidence ../e; whittle collect --evidence ../e ../r2");
  };
  EXPECT_TRUE(contains(collected_after("1/2", "calc"), "only 1 of its 2 jobs left a recording"));
  EXPECT_TRUE(contains(collected_after("0/2", "slow"), "usable; 3 single tests"));
}

TEST_F(SingleTests, AStepThatCannotBeWrappedRunsAllItsTests) {
  for (const std::string more :
       {"label: t", "checkout: {skip: true}", "plugins: [docker#v5: {image: x, entrypoint: sh}]"}) {
    const PytestProject repo(
        python, merged(kCalc, {{kPipelineFile, "- {key: t, command: pytest, " + more + "}"}}));
    repo.edit("lib/calc.py", "a + b", "b + a");
    for (const char* flags : {"", "--shadow"})
      EXPECT_EQ(contains(repo.generate(flags).out, "whittle_job"), more == "label: t") << more;
  }
}

TEST_F(SingleTests, OnALaptopLaterRunsTakeWhatTheEditsSinceCanAffect) {
  const PytestProject repo(python, kCalc);
  repo.must(
      "git rm -qr .whittle.yaml .buildkite; git commit -qm plain; echo '# staged' >> lib/aside.py; "
      "git add lib");
  const auto test = [&](const char* flags = "") {
    return repo.tally(std::string("whittle test ") + flags + " -- " + repo.command);
  };
  const std::string state = "git status --porcelain; git for-each-ref; cksum .git/index";
  const std::string before = repo.must(state);
  EXPECT_EQ(test().passed, kAll);
  EXPECT_EQ(repo.must(state), before);
  EXPECT_TRUE(contains(test().output, "no test can be affected"));
  repo.must("sed -i 's/a + b/a - b/' lib/calc.py");
  repo.write({{"tests/test_untracked.py", functions({"test_new(): pass"})}});
  const PytestProject::Run broken = test();
  EXPECT_EQ(std::tuple(broken.status, broken.failed, broken.passed),
            std::tuple(1, Keys{"test_add"}, Keys{"test_new"}));
  EXPECT_EQ(test().failed, Keys{"test_add"});
  repo.must("git checkout lib/calc.py");
  EXPECT_EQ(test().passed, Keys{"test_add"});
  EXPECT_EQ(test("--all").passed.size(), 4U);
}

TEST_F(SingleTests, OnALaptopARunThatWasStoppedExcusesNothingThoughItExitsWithZero) {
  const PytestProject repo(python, kCalc);
  repo.write({{"conftest.py", R"(import os, signal, time, pytest
signal.signal(signal.SIGTERM, lambda *_: pytest.exit("stopped", returncode=0))
def pytest_runtest_call():
    if os.path.exists("../slow"):
        os.remove("../slow")
        time.sleep(60)
)"}});
  const std::string test = "whittle test -- " + repo.command;
  EXPECT_EQ(
      repo.tally("touch ../slow; " + test +
                 " & while [ -e ../slow ] && kill -0 $!; do sleep 0.1; done; kill $!; wait $!")
          .status,
      0);
  EXPECT_EQ(repo.tally(test).passed, kAll);
}

TEST_F(SingleTests, OnALaptopAChangedVariableRunsEveryTestAndTheLogSaysWhy) {
  const PytestProject repo(python, kCalc);
  const auto test = [&](const std::string& variables) {
    return repo.tally(variables + " whittle test -- " + repo.command);
  };
  test("STRICT=0");
  EXPECT_EQ(test("STRICT=0 SSH_TTY=/dev/pts/9").passed, Keys{});
  for (const char* variables : {"STRICT=1", ""}) {
    const PytestProject::Run run = test(variables);
    EXPECT_EQ(run.passed, kAll);
    EXPECT_TRUE(contains(run.output, "the variable STRICT changed")) << run.output;
  }
  repo.edit("lib/calc.py", "a + b", "b + a");
  EXPECT_TRUE(contains(test("").output, "a selected one needs: lib/calc.py: entered add"));
}

}  // namespace
}  // namespace whittle::test
