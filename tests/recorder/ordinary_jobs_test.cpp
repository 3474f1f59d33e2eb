// Jobs as people write them keep selection by function.
#include <gtest/gtest.h>

#include "base/shell_words.h"
#include "support/python.h"

namespace whittle::test {
namespace {

class OrdinaryJobs : public PythonTest {
 protected:
  // Records `command`, in which @ is Python. It must use `add`, and not `clamp`.
  void record(const std::string& command, const Files& files = {}) {
    repo = std::make_unique<Recorded>(
        Commands{{"job", "export PYTHONDONTWRITEBYTECODE=1; " + replace_all(command, "@", python)}},
        merged({{"lib/__init__.py", "VERSION = '1'\n"},
                {"lib/calc.py",
                 "def add(a, b):\n    return a + b\n\n\ndef clamp(a):\n    return min(a, 11)\n"},
                {"lib/idle.py", "def idle():\n    return 21\n"},
                {"tests/suite.py",
                 "from lib.calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"},
                {".gitignore", ".coverage\nbuild\n*.egg-info\n"}},
               files));
    repo->record_all();
  }

  bool runs_for(const std::string& path, const std::string& from, const std::string& to) const {
    return repo->runs_for(path, from, to).contains("job");
  }

  void expect_by_function() const {
    EXPECT_TRUE(runs_for("lib/calc.py", "a + b", "b + a"));
    EXPECT_FALSE(runs_for("lib/calc.py", "11", "12"));
  }

  const std::string pytest = "-m pytest -q -p no:cacheprovider tests/suite.py";
  const std::string install =
      "@ -m pip install -q --no-index --no-build-isolation --no-cache-dir --target ../site . ";
  const Files project{{"setup.py",
                       "from setuptools import setup\n"
                       "setup(name='lib', packages=['lib'], "
                       "version=open('lib/__init__.py').read().split(\"'\")[1])\n"}};
  std::unique_ptr<Recorded> repo;
};

TEST_F(OrdinaryJobs, InstallingBeforeTheTestsOnlyPacksTheModules) {
  record(install + "&& PYTHONPATH=../site @ -P " + pytest, project);
  expect_by_function();
  EXPECT_FALSE(runs_for("lib/idle.py", "21", "22"));
  EXPECT_TRUE(runs_for("lib/idle.py", "21", "("));
  EXPECT_TRUE(runs_for("lib/__init__.py", "VERSION", "# it's\nVERSION"))
      << "setup.py reads this one";
}

TEST_F(OrdinaryJobs, SoDoesInstallingIntoTheCheckoutAsToxDoes) {
  record(replace_all(replace_all(install, "@", "@ -I"), "../site", "build/site") +
             "&& PYTHONPATH=build/site @ -P " + pytest,
         project);
  expect_by_function();
}

TEST_F(OrdinaryJobs, AnIsolatedPythonMayTakeAnyModuleFromAWheel) {
  record("@ -m pip wheel -q --no-index --no-build-isolation --no-cache-dir -w build . && @ " +
             pytest +
             " && @ -I -c 'import glob, sys; sys.path[:0] = glob.glob(\"build/*.whl\"); import "
             "lib.idle'",
         project);
  EXPECT_TRUE(runs_for("lib/idle.py", "21", "22"));
}

TEST_F(OrdinaryJobs, AFileThatPipIsGivenIsRead) {
  record("@ -m pip install -q --no-index -r lib/pins.py && @ " + pytest,
         {{"lib/pins.py", "# pip>=11\n"}});
  EXPECT_TRUE(runs_for("lib/pins.py", "11", "12"));
}

TEST_F(OrdinaryJobs, AJobThatOnlyPacksRunsForEveryModule) {
  record(install, project);
  EXPECT_TRUE(runs_for("lib/calc.py", "11", "12"));
}

TEST_F(OrdinaryJobs, CoverageCountsEveryLineOnlyWithAThreshold) {
  const std::string measure =
      "@ -m coverage run --source=lib " + pytest + " && @ -m coverage report";
  record(measure);
  expect_by_function();
  for (const char* judge :
       {" --fail-under=10",
        " && @ -c 'import coverage; c = coverage.Coverage(); c.load(); assert c.report() > 10'"}) {
    record(measure + judge);
    EXPECT_TRUE(runs_for("lib/idle.py", "21", "22")) << judge;
  }
}

TEST_F(OrdinaryJobs, PytestMayStartFromItsConfigModuleAndCollectEverywhere) {
  record(
      "@ -c 'import _pytest.config as c; c.main([\"-q\", \"-o\", \"python_files=suite.py\", "
      "\"-pno:cacheprovider\"])'");
  expect_by_function();
}

TEST_F(OrdinaryJobs, AnExpectedFailureReadsNoSource) {
  record("@ " + pytest, {{"tests/suite.py",
                          "import pytest\nfrom lib.calc import add\n\n\n@pytest.mark.xfail\ndef "
                          "test_add():\n    add(1, '')\n"}});
  expect_by_function();
}

TEST_F(OrdinaryJobs, ChildrenThatAreKilledOrIsolatedCostNothing) {
  record("@ -I -S -c pass && @ kill.py && @ " + pytest,
         {{"kill.py",
           "import subprocess\nfor _ in range(50):\n    child = subprocess.Popen(['sleep', '9'])\n "
           "   child.kill()\n    child.wait()\n"}});
  expect_by_function();
}

TEST(Unfollowed, AskingTheProjectsOwnProgramForItsVersionUsesIt) {
  const Recorded repo({{"smoke", "build/app --version"}, {"idle", "true"}},
                      {{"app.c", "int main(void) { return 11 < 0; }\n"},
                       {".gitignore", "build"},
                       {"CMakeLists.txt",
                        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(app "
                        "app.c)\ntarget_link_options(app PRIVATE -static)\n"}});
  repo.must(
      "cmake -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && ninja -C build && whittle map "
      "--strict --build-dir build --out ../m.json.gz");
  repo.record_all("--map ../m.json.gz");
  EXPECT_EQ(repo.runs_for("app.c", "<", ">"), Keys{"smoke"});
}

TEST(Unfollowed, AProgramCostsOnlyWhatTheUserSaysThatItReads) {
  const Recorded repo(
      {{"lint", "../linter"}, {"version", "../other --version"}, {"reader", "cat d/a"}},
      {{"p.c", "int main(void) { return 0; }"},
       {".whittle.yaml", "reads: {linter: ['conf/*.ini']}"},
       {"conf/a.ini", "1"},
       {"d/a", "1"}});
  repo.must("cc -static p.c -o ../linter && cp ../linter ../other");
  EXPECT_TRUE(repo.record_all().starts_with("3 of 3"));
  EXPECT_EQ(repo.runs_for({{"d/a", "2"}}), Keys{"reader"});
  EXPECT_EQ(repo.runs_for({{"conf/a.ini", "2"}}), Keys{"lint"});
  EXPECT_EQ(repo.runs_for({{"conf/new.ini", "2"}}), Keys{"lint"});
}

}  // namespace
}  // namespace whittle::test
