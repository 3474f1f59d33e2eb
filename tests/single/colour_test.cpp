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
  for (const std::string method : {"start_collecting", "importer", "keep_watch", "digest", "reach",
                                   "start_test", "end_fixture", "within", "end_round", "note"}) {
    const PytestProject repo(python, merged(kShop, {{"conftest.py", kBreaksAHook}}),
                             "BREAK=" + method + " PYTEST");
    EXPECT_EQ(std::tuple(repo.first.status, repo.first.passed.size()), std::tuple(0, 3))
        << method << repo.first.output;
    EXPECT_TRUE(contains(repo.first.output, "whittle: standing aside")) << method;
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

}  // namespace
}  // namespace whittle::test
