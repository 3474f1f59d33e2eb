// A job that is recorded, or that leaves pytest's tests out, has the colour that it has without.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using Colour = PythonTest;

const Files kShop{{"lib/shop.py", functions({"tea(): return 2", "jam(): return 3"})},
                  {"tests/test_shop.py",
                   "from lib import shop\n" + functions({"test_tea(): assert shop.tea() == 2",
                                                         "test_jam(): assert shop.jam() == 3"})}};

TEST_F(Colour, PytestsOwnFixturesAndParametersWorkWhenRecorded) {
  const PytestProject repo(
      python, merged(kShop, {{"tests/test_own.py",
                              "import pytest\n" +
                                  functions({"test_own(tmp_path, caplog, request): assert request",
                                             "@pytest.mark.parametrize('n', [[1]])\n"
                                             "test_list(n): assert n"})}}));
  EXPECT_EQ(repo.first.passed.size(), 5) << repo.first.output;
  EXPECT_EQ(repo.selects("lib/shop.py", "3", "4"), Keys{"test_jam"});
}

// The conftest breaks the method of whittle's plug-in that $BREAK names.
constexpr const char* kBreaksAHook = R"(import os
import pytest

@pytest.fixture(scope="session", autouse=True)
def shared():
    yield 1

def pytest_configure(config):
    plug_in = config.pluginmanager.get_plugin("whittle")
    recorder = plug_in and plug_in.recorder
    owners = [plug_in, recorder, recorder and recorder.scopes]
    name = os.environ.get("BREAK", "none")
    for owner in owners:
        if hasattr(owner, name):
            setattr(owner, name, lambda *args: 1 / 0)
)";

TEST_F(Colour, AHookThatFailsStandsAsideAndItsRecordingLeavesNoTestOut) {
  for (const std::string method : {"start_collecting", "importer", "holders", "digest", "reach",
                                   "start_test", "end_fixture", "within", "end_test", "note"}) {
    const PytestProject repo(python, merged(kShop, {{"conftest.py", kBreaksAHook}}),
                             "BREAK=" + method + " PYTEST");
    EXPECT_EQ(std::tuple(repo.first.status, repo.first.passed.size()), std::tuple(0, 3))
        << method << repo.first.output;
    EXPECT_TRUE(contains(repo.first.output, "whittle: neither recording nor")) << method;
    repo.edit("lib/shop.py", "3", "1 + 2");
    EXPECT_EQ(repo.build().passed.size(), 3) << method;
  }
}

TEST_F(Colour, AHookThatFailsInAPrunedRunLeavesNoTestOut) {
  PytestProject repo(python, merged(kShop, {{"conftest.py", kBreaksAHook}}));
  repo.edit("lib/shop.py", "3", "1 + 2");
  EXPECT_EQ(repo.build().passed, Keys{"test_jam"});
  repo.command = "BREAK=digest " + repo.command;
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::tuple(run.status, run.passed.size()), std::tuple(0, 3)) << run.output;
}

TEST_F(Colour, ANewTestRunsThoughAnotherPackageHasOneOfItsId) {
  const std::string old_test = functions({"test_old(): pass"});
  const PytestProject repo(python,
                           {{"a/pytest.ini", "[pytest]\n"},
                            {"a/test_x.py", old_test + functions({"test_new(): pass"})},
                            {"b/pytest.ini", "[pytest]\n"},
                            {"b/test_x.py", old_test}},
                           "PYTEST a; PYTEST b");
  repo.commit({{"b/test_x.py", old_test + functions({"test_new(): assert False"})}});
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::tuple(run.passed, run.failed), std::tuple(Keys{}, Keys{"test_new"}));
}

TEST_F(Colour, AStepWhoseTestsAllSkippedThemselvesIsNotExcused) {
  const std::string skips = "import pytest\n" + functions({"test_skips(): pytest.skip()"});
  const Files files = merged(kShop, {{"tests/test_skips.py", skips}, {"notes.md", ""}});
  EXPECT_EQ(PytestProject(python, files, "PYTEST tests").runs_for({{"notes.md", "1"}}), Keys{});
  EXPECT_EQ(PytestProject(python, files, "PYTEST tests -k skips").runs_for({{"notes.md", "1"}}),
            Keys{"t"});
  const std::string whole_file = "import pytest\npytest.importorskip('absent')\n";
  EXPECT_EQ(PytestProject(python, merged(files, {{"tests/test_skips.py", whole_file}}),
                          "PYTEST tests/test_skips.py || true")
                .runs_for({{"notes.md", "1"}}),
            Keys{"t"});
  // With no single tests, and under unittest.
  const Recorded repo({{"pytest", python + "-B -m pytest -p no:cacheprovider test_a.py"},
                       {"unittest", python + "-B -m unittest test_a"}},
                      {{"test_a.py",
                        "import unittest\nclass A(unittest.TestCase):\n"
                        "    def test_a(self): self.skipTest('no GPU')\n"}});
  const std::string said = repo.record_all();
  EXPECT_TRUE(said.starts_with("0 of 2")) << said;
}

TEST_F(Colour, ATestIsDeselectedOnlyWhileItsMarkSkipsIt) {
  const std::string tests =
      "import os, pytest\n" +
      functions(
          {"@pytest.mark.skipif('GPU' not in os.environ, reason='')\ntest_gpu(): assert False",
           "test_itself(): pytest.skip()"});
  PytestProject repo(python, merged(kShop, {{"tests/test_skips.py", tests}}));
  for (const char* price : {"1 + 2", "2 + 1"}) {
    repo.commit(
        {{"lib/shop.py", functions({"tea(): return 2", std::string("jam(): return ") + price})}});
    EXPECT_TRUE(contains(repo.merge().output, "1 passed, 1 skipped, 3 deselected")) << price;
  }
  repo.edit("lib/shop.py", "2 + 1", "3");
  repo.command = "GPU=1 " + repo.command;
  EXPECT_EQ(repo.build().failed, Keys{"test_gpu"});
}

TEST_F(Colour, EveryTestRunsIfAnythingButTheLogGetsTheCoverage) {
  const auto selected = [&](const std::string& report) {
    const PytestProject repo(python, kShop,
                             replace_all("export COVERAGE_FILE=../data; COVERAGE run --source=lib "
                                         "-m pytest -p no:cacheprovider; " +
                                             report,
                                         "COVERAGE ", python + "-B -m coverage "));
    return repo.selects("lib/shop.py", "3", "1 + 2").size();
  };
  EXPECT_EQ(selected("COVERAGE report; COVERAGE xml -o ../x; COVERAGE html -d ../html"), 1U);
  EXPECT_EQ(selected("COVERAGE json -o ../r.json; grep -q percent ../r.json"), 3U);
  EXPECT_EQ(selected("COVERAGE report | grep -q 100%"), 3U);
  EXPECT_EQ(selected("COVERAGE report > ../r.txt"), 3U);
}

TEST_F(Colour, EveryTestRunsIfTheJobTakesPytestsReport) {
  const auto selected = [&](const std::string& flags) {
    return PytestProject(python, kShop, "COVERAGE_FILE=../data PYTEST " + flags)
        .selects("lib/shop.py", "3", "1 + 2")
        .size();
  };
  EXPECT_EQ(selected("--cov=lib --junitxml=../r.xml"), 1U);
  EXPECT_EQ(selected("--cov=lib | tee ../log"), 3U);
  EXPECT_EQ(selected("--junitxml=../r.xml; mv ../r.xml ../s.xml; grep -q 'tests=\"3\"' ../s.xml"),
            3U);
}

TEST_F(Colour, ARemovedTestRunsTheOthersOfItsFile) {
  const PytestProject repo(python, kShop);
  EXPECT_EQ(
      repo.selects("tests/test_shop.py", functions({"test_jam(): assert shop.jam() == 3"}), ""),
      (Keys{"test_tea", "test_jam"}));
}

TEST_F(Colour, AMovedLineRunsTheTestsThatReadItsNumber) {
  const PytestProject repo(
      python,
      {{"lib/shop.py",
        "import logging\n" + functions({"sell(): logging.getLogger('s').warning('sold')",
                                        "fail(): raise ValueError", "last(): pass"})},
       {"tests/test_shop.py",
        "import pytest, traceback\nfrom lib import shop\n" +
            functions({"test_logs(): shop.sell()",
                       "test_text(caplog): shop.sell(); assert 'shop.py:3' in caplog.text",
                       "test_record(caplog): shop.sell(); assert caplog.records[0].lineno == 3",
                       "test_trace(): e = pytest.raises(ValueError, shop.fail); "
                       "assert 'line 5' in ''.join(traceback.format_tb(e.tb))"})}});
  EXPECT_EQ(repo.selects("lib/shop.py", "import logging", "# Sells.\nimport logging"),
            (Keys{"test_text", "test_record", "test_trace"}));
  EXPECT_EQ(repo.selects("lib/shop.py", "def last", "# Nothing.\ndef last"), Keys{});
}

TEST_F(Colour, AnUnreadFileIsTrustedOnlyIfNothingCanBeBuiltFromIt) {
  const Files files = merged(kShop, {{".gitignore", "__pycache__\nout\n"},
                                     {"src/ops.def", ""},
                                     {"table.json", ""},
                                     {"logo.png", ""},
                                     {"lib/z.py", ""},
                                     {"tests/test_z.py", "import zlib\n"},
                                     {"lib/unused.py", ""},
                                     {"generate.py", ""}});
  const auto runs = [](const PytestProject& repo) {
    Keys paths;
    for (const char* path :
         {"src/ops.def", "table.json", "logo.png", "lib/unused.py", "generate.py"}) {
      if (!repo.selects({{path, "A = 1\n"}}).empty()) paths.insert(path);
    }
    return paths;
  };
  PytestProject repo(python, files, "PYTEST tests");
  EXPECT_EQ(runs(repo), Keys{});
  repo.must("mkdir out; echo 'int one(void) { return 1; }' | cc -shared -xc - -o out/libops.so");
  repo.commit({{"tests/test_ops.py",
                "import ctypes\n" + functions({"test_ops(): ctypes.CDLL('out/libops.so')"})}});
  repo.merge("--run-all");
  EXPECT_EQ(runs(repo), (Keys{"src/ops.def", "table.json", "generate.py", "lib/unused.py"}));
  repo.commit({{"table.json", "1"}});
  const std::string said = repo.generate("--format json").out;
  EXPECT_TRUE(contains(said, "libops.so, which no recorded step built")) << said;
}

TEST_F(Colour, AFileSoughtInAnImagesCopyOfTheSourcesCountsWhenItAppears) {
  const Recorded repo({{"t", "cd ../image/tests; sh check.sh"}},
                      {{"tests/check.sh", "test ! -e ../examples/own\n"}, {"examples/usual", ""}});
  repo.must("mkdir ../image; git archive HEAD | tar x -C ../image");
  repo.record_all();
  repo.commit({{"examples/own", ""}});
  EXPECT_EQ(reason(repo.decide(), "t"), "name-sought");
}

}  // namespace
}  // namespace whittle::test
