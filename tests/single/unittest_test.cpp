// Single tests under unittest's own runner.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class Unittest : public PythonTest {
 protected:
  // Its tests print their outcomes as PytestProject reads them.
  PytestProject project(const Files& files,
                        const std::string& arguments = "-m unittest discover -s tests -t .") const {
    return {python,
            merged({{"lib/sums.py", functions({"one(): return 1", "two(): return 2"})},
                    {"tests/__init__.py", ""},
                    {"tests/base.py", R"(import unittest
class Case(unittest.TestCase):
    def run(self, result):
        before = len(result.failures + result.errors)
        super().run(result)
        print("PASSED" if before == len(result.failures + result.errors) else "FAILED", self._testMethodName)
)"}},
                   files),
            python + "-B " + arguments};
  }

  static std::string cases(const std::string& name, const Strings& methods) {
    return "from lib import sums\nfrom tests.base import Case\nclass " + name + "(Case):\n  " +
           replace_all(functions(methods), "\n", "\n  ") + "\n";
  }

  const Files plain{{"tests/test_a.py", cases("A", {"test_one(self): assert sums.one() == 1",
                                                    "test_two(self): assert sums.two() == 2"})},
                    {"tests/test_b.py", cases("B", {"test_idle(self): pass"})}};
};

TEST_F(Unittest, RunsWhatAChangeReachesByDiscoveryOrByName) {
  for (const char* arguments :
       {"-m unittest discover -s tests -t .", "-m unittest tests.test_a tests.test_b.B"}) {
    const PytestProject repo = project(plain, arguments);
    ASSERT_EQ(repo.first.passed.size(), 3U) << repo.first.output;
    EXPECT_EQ(repo.selects("tests/test_a.py", "== 2", "> 1"), Keys{"test_two"});
    repo.edit("lib/sums.py", "1", "3");
    const auto run = repo.build();
    EXPECT_EQ(run.failed, Keys{"test_one"}) << run.output;
    EXPECT_EQ(run.passed, Keys{});
    EXPECT_EQ(run.status, 1);
    EXPECT_TRUE(contains(run.output, "left out 2 of 3 tests")) << run.output;
  }
}

TEST_F(Unittest, ANewTestOrFileRunsAndNoTestLeftIsAPass) {
  const PytestProject repo = project(plain);
  repo.commit({{"tests/test_c.py", "import lib.sums\n"}});
  const auto none = repo.build();
  EXPECT_EQ(none.status, 0) << none.output;
  EXPECT_EQ(none.passed, Keys{});
  repo.commit({{"tests/test_c.py", cases("C", {"test_new(self): assert 0"})},
               {"tests/test_b.py", cases("B", {"test_idle(self): pass", "test_more(self): 1/0"})}});
  EXPECT_EQ(repo.build().failed, (Keys{"test_new", "test_more"}));
}

TEST_F(Unittest, ANewFixtureOrLoaderRunsItsTests) {
  const std::string idle = cases("B", {"test_idle(self): pass"});
  for (const std::string& text :
       {cases("B", {"setUp(self): 1/0", "test_idle(self): pass"}),
        cases("B", {"@classmethod\ntearDownClass(cls): 1/0", "test_idle(self): pass"}),
        idle + functions({"setUpModule(): 1/0"}), idle + functions({"load_tests(*_): 1/0"}),
        idle + "import absent\n"}) {
    const PytestProject repo = project(plain);
    repo.commit({{"tests/test_b.py", text}});
    EXPECT_EQ(repo.build().status, 1) << text;
  }
}

TEST_F(Unittest, TheFixturesOfAClassOrAModuleCountForItsTests) {
  const PytestProject repo = project(
      {{"tests/test_a.py", cases("A", {"@classmethod\nsetUpClass(cls): cls.n = sums.one()",
                                       "test_first(self): pass", "test_second(self): pass"})},
       {"tests/test_b.py", cases("B", {"test_third(self): pass", "test_fourth(self): pass"}) +
                               functions({"tearDownModule(): assert sums.two() == 2"})},
       {"tests/test_c.py", cases("C", {"test_idle(self): pass"})}});
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_first", "test_second"}));
  repo.edit("lib/sums.py", "2", "3");
  const auto run = repo.build();
  EXPECT_EQ(run.passed, (Keys{"test_third", "test_fourth"}));
  EXPECT_EQ(run.status, 1);
}

TEST_F(Unittest, AFailedTeardownOrSubtestStaysRed) {
  for (const Strings& methods :
       {Strings{"@classmethod\ntearDownClass(cls): 1/0", "test_c(self): pass"},
        Strings{"test_c(self): with self.subTest(): assert 0"}}) {
    const PytestProject repo = project(merged(plain, {{"tests/test_c.py", cases("C", methods)}}));
    ASSERT_EQ(repo.first.status, 1);
    repo.edit("lib/sums.py", "return 1", "return 2 - 1");
    EXPECT_EQ(repo.build().status, 1) << methods.front();
  }
}

TEST_F(Unittest, AWriteThatThePlanDidNotExpectRunsTheLaterTests) {
  const PytestProject repo = project(
      {{"lib/shop.py", "SIZES = {'a': 1}\n" + functions({"sizes(): return dict(SIZES)"})},
       {"tests/test_a.py",
        "from lib import shop\n" + cases("A", {"test_changes(self): shop.sizes()['a'] = 2",
                                               "test_reads(self): assert shop.SIZES['a'] == 1"})}});
  repo.edit("lib/shop.py", "dict(SIZES)", "SIZES");
  ASSERT_EQ(repo.selected(), Keys{"test_changes"});
  const auto run = repo.build();
  EXPECT_EQ(run.failed, Keys{"test_reads"});
  EXPECT_TRUE(contains(run.output, "ran 1 more tests")) << run.output;
}

TEST_F(Unittest, AFailureIsTriedAgainAfterATestThatLeftAFile) {
  const PytestProject repo =
      project({{"lib/shop.py", "import os\n" + functions({"ready(): return 1"})},
               {"tests/test_a.py", cases("A", {"test_leaves(self): open('../left', 'w').close()"})},
               {"tests/test_b.py",
                "from lib import shop\n" + cases("B", {"test_needs(self): assert shop.ready()"})}},
              "-m unittest discover -s tests -t . && rm -f ../left");
  repo.edit("lib/shop.py", "return 1", "return 2");
  EXPECT_EQ(repo.build().passed, Keys{"test_needs"});
  repo.edit("lib/shop.py", "return 2", "return os.path.exists('../left')");
  const auto run = repo.build();
  EXPECT_EQ(run.passed, (Keys{"test_leaves", "test_needs"})) << run.output;
  EXPECT_EQ(run.status, 0);
  repo.edit("lib/shop.py", "../left", "../absent");
  EXPECT_EQ(repo.build().status, 1);
}

TEST_F(Unittest, AScriptThatGoesOnAfterTheRunGetsAllItsTests) {
  for (const bool exits : {true, false}) {
    const PytestProject repo = project(
        merged(plain, {{"main.py", fmt::format("import unittest\n"
                                               "run = unittest.main('tests.test_a', exit={})\n"
                                               "assert run.result.testsRun == 2\n",
                                               exits ? "True" : "False")}}),
        "main.py");
    repo.edit("lib/sums.py", "return 1", "return 2 - 1");
    const auto run = repo.build();
    EXPECT_EQ(run.status, 0) << run.output;
    EXPECT_EQ(run.passed.size(), exits ? 1U : 2U) << run.output;
  }
}

TEST_F(Unittest, AJobThatReadsTheCountGetsAllItsTests) {
  const PytestProject repo =
      project(plain, "-m unittest discover -s tests -t . 2>&1 | grep 'Ran 3 tests'");
  repo.edit("lib/sums.py", "return 1", "return 2 - 1");
  EXPECT_EQ(repo.build().status, 0);
}

}  // namespace
}  // namespace whittle::test
