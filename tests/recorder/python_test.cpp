#include "support/python.h"

#include <gtest/gtest.h>

#include "evidence/facts.h"

namespace whittle::test {
namespace {

class Python : public PythonTest {
 protected:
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

TEST_F(Python, QuotingSourceIsNoReadButAskingForItIs) {
  const std::string start = python + "-c 'import inspect, warnings, traceback, lib.loud as m; ";
  const Recorded repo(
      {{"quotes", start + "m.noisy()'"},
       {"asks", start + "m.noisy(); inspect.getsource(m.noisy)'"},
       {"stat", start + "import os; os.stat(m.__file__)'"},
       {"pytest", python + "-m pytest -q -p no:cacheprovider tests/test_loud.py"},
       {"doctest", python + "-m pytest -q -p no:cacheprovider --doctest-modules lib/loud.py"},
       {"script", python + "lib/loud.py"}},
      merged(files,
             {{"lib/loud.py", R"(import inspect, traceback, warnings
def noisy():
    """
    >>> 1
    1
    """
    inspect.stack(); traceback.format_stack(); warnings.warn("x")  # note
)"},
              {"tests/test_loud.py", "import lib.loud\ndef test(): lib.loud.noisy()  # note\n"}}));
  repo.record_all();
  EXPECT_EQ(repo.runs_for("lib/loud.py", "note", "remark"), (Keys{"asks", "stat", "doctest"}));
  EXPECT_EQ(repo.runs_for("tests/test_loud.py", "note", "remark"), Keys{});
}

TEST_F(Python, WatchingGetattrKeepsNoObjectAlive) {
  const Recorded repo({{"a", ""}}, merged(files, {{"main.py", R"(import weakref, lib.one
def f(name):
    thing = lib.one.A()
    seen = weakref.ref(thing)
    getattr(lib.one, name)
    del thing
    assert seen() is None
f("A")
)"}}));
  EXPECT_EQ(repo.record("a", python + "main.py").status, 0);
  EXPECT_TRUE(repo.records('3').contains(evidence::name_digest("A")));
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
  EXPECT_TRUE(repo.record_all().starts_with("2 of 2"));
  EXPECT_EQ(repo.runs_for({{"lib/one.py", files.at("lib/one.py").value_or("") + "# note\n"}}),
            Keys{"isolated"});
  EXPECT_EQ(repo.runs_for({{"lib/one.py", "1 / 0"}}), Keys{"isolated"});
}

using Packaging = PythonTest;

TEST_F(Packaging, ANewDistributionAndWhatACachedBuildNamesCount) {
  const Recorded repo(
      {{"lists", python + "-B -c 'import importlib.metadata as m; list(m.distributions())'"},
       {"settings", python + "-B -m pytest -p no:cacheprovider tests"}},
      {{"pyproject.toml", "[project]\nreadme = \"docs/index.md\"\n"},
       {"docs/index.md", ""},
       {"docs/other.md", ""},
       {"tests/test_a.py", "def test_a(): pass\n"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"docs/index.md", std::nullopt}}), Keys{"settings"});
  EXPECT_EQ(repo.runs_for({{"docs/other.md", std::nullopt}}), Keys{});
  repo.commit({{"demo-1.dist-info/METADATA", "Name: demo\n"}});
  EXPECT_EQ(reason(repo.decide(), "lists"), "name-sought");
}

}  // namespace
}  // namespace whittle::test
