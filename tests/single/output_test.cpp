// What a job makes of a runner's output, and of a run in which no test ran.
#include "support/built.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using RunnersOutput = PythonTest;

const Files kTwoDrinks{{"lib/bar.py", functions({"tea(): return 2", "rum(): return 3"})},
                       {"tests/test_bar.py", "from lib import bar\n" +
                                                 functions({"test_tea(): assert bar.tea() == 2",
                                                            "test_rum(): assert bar.rum() == 3"})}};

TEST_F(RunnersOutput, AJobThatCountsWhatPytestPrintsStaysGreen) {
  for (const char* command : {"PYTEST | grep -q '3 passed'",
                              "said=$(PYTEST); case $said in *'3 passed'*) ;; *) false; esac",
                              "PYTEST > ../log; grep -q '3 passed' ../log",
                              "PYTEST | tee ../log; grep -q '3 passed' ../log",
                              "PYTEST -n2 2>&1 | cat | tail -n1 | grep -q '3 passed'"}) {
    const PytestProject repo(python, kTwoDrinks, command);
    repo.edit("lib/bar.py", "3", "1 + 2");
    EXPECT_EQ(std::pair(repo.first.status, repo.build().status), std::pair(0, 0)) << command;
  }
}

TEST_F(RunnersOutput, OutputThatIsOnlyShownOrKeptCostsNothing) {
  const Files files = merged(
      kTwoDrinks,
      {{"tox",
        "import subprocess, sys\nprint(subprocess.check_output(sys.argv[1:], text=True))\n"}});
  for (const std::string& command :
       Strings{"PYTEST 2>&1 | tee ../log /dev/stderr | tail", "PYTEST > ../log 2> /dev/null",
               "echo a | grep a; PYTEST -n2", python + "tox PYTEST"}) {
    EXPECT_EQ(PytestProject(python, files, command).selects("lib/bar.py", "3", "1 + 2"),
              Keys{"test_rum"})
        << command;
  }
}

TEST_F(RunnersOutput, ALaterStepMayCountTheTestsInALog) {
  const Recorded repo(
      {{"read", ""}, {"kept", ""}, {"count", ""}},
      merged(kTwoDrinks, {{".whittle.yaml", "tests: true\n"}, {"lib/__init__.py", ""}}),
      {{"count", "depends_on: [read, kept]"}});
  for (const std::string key : {"read", "kept"})
    repo.record(key, python + "-B -m pytest -p no:cacheprovider > ../" + key + ".log", "--tests");
  repo.record("count", "grep '2 passed' ../read.log");
  repo.collect();
  repo.edit("lib/bar.py", "3", "1 + 2");
  for (const select::StepDecision& step : repo.decide().steps) {
    if (step.key == "count") continue;
    EXPECT_EQ(step.tests.value().left_out.any(), step.key == "kept") << step.key;
  }
}

TEST_F(RunnersOutput, AJobThatCountsInCTestsLogsStaysGreen) {
  const Commands counting{
      {"preset", "ctest --preset logs; grep -q 'out of 2' preset.log"},
      {"flag", "ctest --test-dir build -O $PWD/../flag.log; grep -q 'out of 2' ../flag.log"},
      {"last", "ctest --test-dir build; test $(grep -c Passed build/Testing/*/LastTest.log) = 2"},
      {"pipe", "ctest --test-dir build | grep -q 'out of 2'"}};
  Commands steps = counting;
  steps["kept"] = "ctest --preset logs | cat";
  const BuiltProject repo(
      kCMake, steps,
      {{".whittle.yaml", "tests: true\n"},
       {".gitignore", "build\n*.log\n"},
       {"CMakePresets.json",
        R"({"version": 3, "configurePresets": [{"name": "c", "binaryDir": "build"}], "testPresets":
            [{"name": "logs", "configurePreset": "c", "output": {"outputLogFile": "preset.log"}}]})"},
       {"a.c", "int main(void) { return 0; }\n"},
       {"b.c", "int main(int n, char** v) { return n == 5; }\n"},
       {"CMakeLists.txt",
        cmake_lists(
            "add_executable(a a.c)\nadd_executable(b b.c)\nadd_test(a a)\nadd_test(b b)\n")}});
  for (const auto& [key, command] : counting)
    EXPECT_EQ(repo.step_after(key, "b.c", "5", "6").status, 0) << key;
  EXPECT_TRUE(contains(repo.step_after("kept", "b.c", "5", "6").out, "out of 1"));
}

TEST_F(RunnersOutput, AStepStartsIfOneOfItsRunsSkippedWholly) {
  const Files files = merged(
      kTwoDrinks,
      {{"notes.md", ""},
       {"gpu/test_gpu.py",
        "import os, pytest\n" +
            functions({"@pytest.mark.skipif('GPU' not in os.environ, reason='')\n"
                       "test_gpu(): pass"})},
       {"tests/test_nested.py",
        "import subprocess, sys\n" +
            functions({"test_nested(): subprocess.check_call([sys.executable, '-Bm', 'pytest', "
                       "'-pno:cacheprovider', 'gpu'])"})}});
  PytestProject two(python, files, "PYTEST tests; PYTEST gpu");
  two.commit({{"notes.md", "1"}});
  two.command = "export GPU=1; " + two.command;
  EXPECT_EQ(two.build().passed, Keys{"test_gpu"});

  // A worker, a test's own run, and a run whose other tests were left out are no such runs.
  PytestProject one(python, files, "PYTEST tests gpu -n2 --dist=loadfile; PYTEST tests");
  EXPECT_EQ(one.runs_for({{"notes.md", "1"}}), Keys{});
  one.commit({{"tests/test_new.py", "import pytest\n" + functions({"test_new(): pytest.skip()"})}});
  EXPECT_EQ(one.merge().passed, Keys{});
  EXPECT_EQ(one.runs_for({{"notes.md", "2"}}), Keys{});
}

TEST_F(RunnersOutput, SkipsAreSeenWithoutSingleTests) {
  const std::string pytest = python + "-B -m pytest -p no:cacheprovider ";
  const Recorded repo(
      {{"ctest_some", "ctest --test-dir ../build"},
       {"ctest_all", "ctest --test-dir ../build -R runs; ctest --test-dir ../build -R skips"},
       {"pytest_some", pytest + "-n2 --dist=loadfile test_runs.py test_skips.py"},
       {"pytest_all", pytest + "test_runs.py; " + pytest + "test_skips.py"}},
      {{"notes.md", ""},
       {"test_runs.py", functions({"test_runs(): pass"})},
       {"test_skips.py", "import pytest\n" + functions({"test_skips(): pytest.skip()"})},
       {"../build/CTestTestfile.cmake",
        "add_test(runs true)\nadd_test(skips false)\n"
        "set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)\n"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"notes.md", "1"}}), (Keys{"ctest_all", "pytest_all"}));
}

}  // namespace
}  // namespace whittle::test
