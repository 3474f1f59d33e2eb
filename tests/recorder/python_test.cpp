#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

// WHITTLE_TEST_PYTHON, or python3, if it is 3.12 or later and has pytest and coverage.py.
class Python : public testing::Test {
 protected:
  void SetUp() override {
    const Result found = run({"sh", "-c",
                              "${WHITTLE_TEST_PYTHON:-python3} -c 'import sys, pytest, coverage; "
                              "sys.monitoring; print(sys.executable)'"});
    if (found.status != 0)
      GTEST_SKIP() << "needs Python 3.12 with pytest and coverage.py; set WHITTLE_TEST_PYTHON";
    python = std::string(trim(found.out)) + " ";
  }

  std::string python;
  const Files files{
      {"README.md", "r"},
      {"lib/__init__.py", ""},
      {"lib/one.py", "class A:\n    def used(self): pass\n    def idle(self): pass\n"},
      {"lib/two.py", "try:\n    import lib.extra\nexcept ImportError:\n    pass\n"},
      {"tests/test_one.py", "import lib.one\ndef test(): lib.one.A().used()\n"},
      {"tests/test_two.py", "import lib.two\ndef test(): pass\n"}};
};

TEST_F(Python, PytestsAndImportsBookkeepingSelectsNothing) {
  const std::string pytest = python + "-m pytest -q -p no:cacheprovider ";
  const Recorded repo({{"one", pytest + "tests/test_one.py"},
                       {"two", pytest + "tests/test_two.py"},
                       {"all", pytest + "tests"}},
                      files);
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"README.md", "x"}}), Keys{});
  EXPECT_EQ(repo.runs_for({{"lib/one.py", "1 / 0"}}), (Keys{"one", "all"}));
  EXPECT_EQ(repo.runs_for({{"tests/test_two.py", "1 / 0"}}), (Keys{"two", "all"}));
  EXPECT_EQ(repo.runs_for({{"tests/test_new.py", ""}}), Keys{"all"});
  EXPECT_EQ(repo.runs_for({{"lib/extra.py", ""}}), (Keys{"two", "all"}));
  EXPECT_EQ(repo.runs_for({{"lib/unused.py", ""}}), Keys{});
  EXPECT_EQ(repo.runs_for({{"tests/conftest.py", ""}}).size(), 3U);
}

TEST_F(Python, FunctionsAreSeenBesideCoverageAndTheJobsSitecustomize) {
  const Recorded repo({{"a", ""}},
                      merged(files, {{"site/sitecustomize.py", "MINE = 1\n"},
                                     {"main.py",
                                      "import os, sys, sitecustomize, lib.one\nlib.one.A().used()\n"
                                      "print(sitecustomize.MINE, os.environ['PYTHONPATH'], [p for "
                                      "p in sys.path if '.whittle-' in p])\n"}}));
  const Result result = repo.record(
      "a", "export PYTHONPATH=site COVERAGE_CORE=sysmon; " + python + "-m coverage run main.py; " +
               python + "-m coverage report | grep -c -e lib/one.py -e .whittle-");
  EXPECT_EQ(result.out, "1 site []\n1\n") << result.err;
  EXPECT_TRUE(repo.records('P').contains("A.used"));
  EXPECT_FALSE(repo.records('P').contains("A.idle"));
}

TEST_F(Python, InstalledAndZippedCopiesMapBack) {
  const Recorded repo(
      {{"copy", "PYTHONSAFEPATH=1 PYTHONPATH=../site " + python + "-c 'import lib.two'"},
       {"zip", "PYTHONSAFEPATH=1 PYTHONPATH=../lib.zip " + python + "-c 'import lib.one'"}},
      files);
  repo.must("mkdir ../site && cp -r lib ../site && git archive -o ../lib.zip HEAD lib");
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"lib/one.py", "1 / 0"}}), Keys{"zip"});
  EXPECT_EQ(repo.runs_for({{"lib/two.py", "1 / 0"}}), Keys{"copy"});
  EXPECT_TRUE(repo.runs_for({{"lib/extra.py", ""}}).contains("copy"));
}

TEST_F(Python, IsolatedInterpreterIsCoveredAtFileLevel) {
  const Recorded repo(
      {{"isolated", python + "-I -c 'import sys; sys.path.append(\".\"); import lib.one'"},
       {"other", "true"}},
      files);
  EXPECT_TRUE(contains(repo.record_all(), "usable; Python at file level"));
  EXPECT_EQ(repo.runs_for({{"lib/one.py", "1 / 0"}}), Keys{"isolated"});
}

}  // namespace
}  // namespace whittle::test
