// The safety net.
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

// The step reads its file only once a switch outside the repository is on.
constexpr const char* kSwitched = "[ ! -e ../on ] || grep -q good data";

class Net : public testing::Test {
 protected:
  // A skipped commit breaks the step, and two more follow.
  std::string full_run_after_a_skip(const std::string& failing) {
    repo.record_all();
    for (const char* path : {"data", "other"}) {
      repo.base = repo.commit({{path, "bad"}});
      if (path[0] == 'd') culprit = repo.base.substr(0, 12);
      repo.record("b", "cat data other");
      repo.collect();
    }
    repo.record("a", failing);
    return repo.collect("--save-misses ../misses.md");
  }

  Recorded repo{{{"a", kSwitched}, {"b", "cat data other"}}, {{"data", "good"}, {"other", "1"}}};
  std::string culprit;
};

TEST_F(Net, NamesTheCommitAndTheLinkAndKeepsTheLinkUntilTheStepIsEdited) {
  const std::string said = full_run_after_a_skip(std::string("touch ../on; ") + kSwitched);
  EXPECT_TRUE(contains(
      said, "it failed after " + culprit +
                " (change), which changed data; its recording did not show that it read it"))
      << said;
  EXPECT_TRUE(contains(repo.must("cat ../misses.md"), culprit));
  EXPECT_TRUE(repo.runs_for({{"other", "2"}}).contains("a"));
  // It passes again, and its new recording has the same gap.
  repo.must("rm ../on");
  repo.base = repo.commit();
  repo.record_all("--save-misses ../misses.md");
  EXPECT_EQ(repo.must("cat ../misses.md"), "");
  EXPECT_EQ(repo.runs_for({{"other", "2"}}), Keys{"b"});
  EXPECT_EQ(repo.runs_for({{"data", "2"}}), (Keys{"a", "b"}));
  repo.base = repo.edit(kPipelineFile, "key: a,", "key: a, label: mended,");
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"data", "2"}}), Keys{"b"});
}

TEST_F(Net, ListsTheSuspectsIfNothingLinksThem) {
  const std::string said = full_run_after_a_skip("false");
  EXPECT_TRUE(contains(said, culprit) && contains(said, "was not seen to use any of data, other"))
      << said;
}

TEST_F(Net, AFailureOfSelectedWorkOrOfARerunIsNoMiss) {
  repo.record_all();
  repo.record("a", "false");
  EXPECT_FALSE(contains(repo.collect(), "left out"));
  repo.commit({{"other", "2"}});
  repo.record("b", "false");
  EXPECT_FALSE(contains(repo.collect(), "left out"));
}

class NetForTests : public PythonTest {};

TEST_F(NetForTests, OnlyTheTestThatWasMissedKeepsTheLink) {
  PytestProject repo(
      python, {{"lib/calc.py", functions({"add(): return 1", "mul(): return 2"})},
               {"tests/test_a.py",
                "import os\nfrom lib import calc\n" +
                    functions({"test_add(): assert calc.add()",
                               "test_rare(): assert not os.path.exists('../on') or calc.mul()"})}});
  const std::string culprit = repo.edit("lib/calc.py", "2", "0").substr(0, 12);
  repo.merge();
  repo.must("touch ../on");
  repo.commit();
  const std::string said = repo.merge("--run-all").output;
  EXPECT_TRUE(contains(said, "test_rare failed after " + culprit) &&
              contains(said, "did not show that it entered mul"))
      << said;
  repo.must("rm ../on");
  repo.commit();
  repo.merge("--run-all");
  EXPECT_EQ(repo.selects("lib/aside.py", "lower()", "casefold()"), Keys{"test_aside"});
  EXPECT_EQ(repo.selects("lib/calc.py", "0", "3"), Keys{"test_rare"});
}

TEST_F(NetForTests, WhatAPullRequestRecordedExcusesNoTest) {
  const PytestProject repo(python, {{"tests/test_a.py", "def test_a(): pass\n"}});
  repo.must(
      "rm -r ../evidence; BUILDKITE_PULL_REQUEST=7 whittle record --step t --tests --out ../r -- " +
      repo.command);
  EXPECT_TRUE(contains(repo.must("whittle collect --evidence ../evidence ../r"),
                       "recorded in a pull request"));
  EXPECT_EQ(repo.selects("lib/aside.py", "lower()", "casefold()"), (Keys{"test_aside", "test_a"}));
}

}  // namespace
}  // namespace whittle::test
