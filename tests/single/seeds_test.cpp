// A pytest test draws random numbers from a seed that an earlier test or an import has set.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class SharedSeed : public PythonTest {
 protected:
  // After `random.seed(0)` the numbers are 0.844, 0.758 and 0.421.
  PytestProject project(const std::string& at_import = "",
                        const std::string& first = "random.seed(0)") const {
    return with_bystander(
        python,
        "import random\n" + at_import +
            functions({"draw(): return random.random()", "level(): return 0.758"}),
        "import random\n" +
            functions({"test_seeds(): " + first, "test_draws(): shop.draw()",
                       "test_level(): assert 0.75 < shop.level() < 0.76",
                       "test_second(): sums.one(); assert 0.75 < random.random() < 0.76",
                       "test_own(): random.seed(1); random.random(); sums.two()",
                       "test_after(): random.random()"}));
  }
};

TEST_F(SharedSeed, ATestRunsAfterThoseThatDrewBeforeIt) {
  const PytestProject repo = project();
  ASSERT_EQ(repo.first.status, 0) << repo.first.output;
  EXPECT_EQ(repo.selects("lib/sums.py", "2", "3"), Keys{"test_own"});
  const Keys chain{"test_seeds", "test_draws", "test_second"};
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), chain);
  repo.edit("lib/sums.py", "1", "3");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::tuple(run.status, run.passed), std::tuple(0, chain));
}

TEST_F(SharedSeed, OtherNumbersRunTheRestOfTheChain) {
  const PytestProject repo = project();
  for (const auto& [path, from, to] : std::vector<std::array<const char*, 3>>{
           {"tests/test_shop.py", "seed(0)", "seed(7)"},
           {"lib/shop.py", "random.random()", "random.random() * random.random()"},
           {"lib/shop.py", "random.random()", "0"}}) {
    repo.edit(path, from, to);
    const PytestProject::Run run = repo.build();
    EXPECT_EQ(std::tuple(run.passed, run.failed),
              std::tuple(Keys{"test_seeds", "test_draws"}, Keys{"test_second"}))
        << to;
    repo.must("git reset -q --hard HEAD^");
  }
}

TEST_F(SharedSeed, ATestThatStartsToDrawRunsAgainWithItsNumbers) {
  const PytestProject repo = project();
  repo.edit("lib/shop.py", "0.758", "random.random()");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::tuple(run.passed, run.failed),
            std::tuple(Keys{"test_seeds", "test_draws", "test_level"}, Keys{"test_second"}))
      << run.output;
}

TEST_F(SharedSeed, ANewTestOrDoctestRunsOnceWithItsNumbers) {
  const PytestProject repo = project();
  repo.edit("tests/test_shop.py", "def test_level",
            functions({"test_new(): assert 0.75 < random.random() < 0.76; import os; "
                       "assert not os.system('mkdir ../.once')"}) +
                "def test_level");
  const PytestProject::Run run = repo.build();
  EXPECT_EQ(std::tuple(run.passed, run.failed),
            std::tuple(Keys{"test_seeds", "test_draws", "test_new"}, Keys{"test_second"}));

  const PytestProject docs(
      python,
      {{"lib/dice.py",
        "import random\n" + functions({"a(): '>>> random.seed(0)'",
                                       "b(): '>>> assert level() > 0.8'", "level(): return 0.9"})}},
      "PYTEST --doctest-modules");
  docs.edit("lib/dice.py", "0.9", "0.844 < random.random() < 0.845");
  EXPECT_EQ(docs.build().status, 0);
}

TEST_F(SharedSeed, ATestThatIsNoLongerRunShiftsTheNumbers) {
  const PytestProject repo = project();
  repo.edit("lib/sums.py", "2", "3");
  repo.build();
  EXPECT_EQ(repo.tally("whittle run --step t --decision ../decision.json -- " + repo.command +
                       " -k 'not test_draws'")
                .failed,
            Keys{"test_second"});
}

TEST_F(SharedSeed, AnImportMayHaveSetIt) {
  const PytestProject repo = project("random.seed(0)\n", "pass");
  EXPECT_EQ(repo.selects("lib/sums.py", "1", "3"), (Keys{"test_draws", "test_second"}));
  repo.edit("lib/shop.py", "seed(0)", "seed(7)");
  EXPECT_EQ(repo.build().failed, Keys{"test_second"});
}

}  // namespace
}  // namespace whittle::test
