// A pull request pays once for each test.
#include "support/builds.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using Outcome = std::pair<Strings, bool>;  // the tests that ran, and whether the build is red

Outcome green(Strings tests) { return {std::move(tests), false}; }
Outcome red(Strings tests) { return {std::move(tests), true}; }

class PullRequest : public OneStepProject {
 public:
  PullRequest(const std::string& python, const Files& files, const std::string& attributes = "")
      : OneStepProject(
            python + "-B -m pytest -qs --tb=no -p no:cacheprovider", attributes,
            merged({{"lib/calc.py", "ROWS = []\n" + functions({"add(): return 1", "mul(): return 2",
                                                               "sub(): return 3"})},
                    {"README.md", "1"},
                    {"tests/test_calc.py",
                     printing_tests("from lib import calc",
                                    {"add: assert calc.add() == 1", "mul: assert calc.mul() == 2",
                                     "sub: assert calc.sub() == 3"})}},
                   files)) {
    merge("--run-all");
  }

  Outcome again(const std::string& flags = "") const {
    return outcome_of(build("--passed ../earlier " + flags, "--record ../earlier",
                            "export BUILDKITE_PULL_REQUEST=7"));
  }
  Outcome push(const Files& files) const {
    commit(files);
    return again();
  }
  Outcome push(const std::string& from, const std::string& to) const {
    edit("lib/calc.py", from, to);
    return again();
  }
  // The jobs start again, with the decision that they had.
  Outcome retry() const {
    return outcome_of(run_jobs(1, "--record ../earlier --passed ../earlier",
                               "export BUILDKITE_PULL_REQUEST=7 BUILDKITE_RETRY_COUNT=1"));
  }

 private:
  static Outcome outcome_of(const Build& done) { return {done.sorted(), done.is_red}; }
};

class Passed : public PythonTest {};

TEST_F(Passed, AFileThatTheRunnerOnlyCameAcrossStartsNoJob) {
  PullRequest repo(python,
                   {{"NOTES.md", "1"},
                    {"tests/test_notes.py",
                     printing_tests("", {"notes: assert open('NOTES.md').read() == '1'"})}});
  EXPECT_EQ(repo.runs_for({{"README.md", "2"}}), Keys{});
  repo.edit("lib/calc.py", "return 1", "return 0 + 1");
  EXPECT_EQ(repo.merge().sorted(), Strings{"add"});
  EXPECT_EQ(repo.push({{"NOTES.md", "2"}}), red({"notes"}));
}

TEST_F(Passed, ALaterPushRunsOnlyWhatItCanAffect) {
  const PullRequest repo(python, {});
  EXPECT_EQ(repo.push("return 1", "return 0 + 1"), green({"add"}));
  repo.commit({{"README.md", "2"}});
  EXPECT_TRUE(contains(repo.generate("--passed ../earlier --format json").out, "passed-before"));
  EXPECT_EQ(repo.push("return 2", "return 0 + 2"), green({"mul"}));
  EXPECT_EQ(repo.push({{"tests/test_new.py",
                        printing_tests("from lib import calc", {"new: calc.sub()"})}}),
            green({"new"}));
  EXPECT_EQ(repo.push("0 + 1", "1 + 0"), green({"add"}));
  EXPECT_EQ(repo.push("return 3", "return 4"), red({"new", "sub"}));
  EXPECT_EQ(repo.again("--run-all"), red({"add", "mul", "new", "sub"}));
}

TEST_F(Passed, ATestIsJudgedByWhatItUsedInThePush) {
  const PullRequest repo(python, {{"lib/more.py", functions({"one(): return 1"})}});
  EXPECT_EQ(repo.push("return 1", "from lib.more import one\n    return one()"), green({"add"}));
  EXPECT_EQ(repo.push({{"lib/more.py", functions({"one(): return 5"})}}), red({"add"}));
}

TEST_F(Passed, AFailureIsNotForgottenAndARetryRunsOnlyThat) {
  const PullRequest repo(python, {});
  repo.edit("lib/calc.py", "return 1", "return 0 + 1");
  EXPECT_EQ(repo.push("return 2", "import os\n    return 2 * os.path.exists(os.getcwd() + '.up')"),
            red({"add", "mul"}));
  EXPECT_EQ(repo.push({{"README.md", "2"}}), red({"mul"}));
  repo.edit("lib/calc.py", "return 3", "return 0 + 3");
  EXPECT_EQ(repo.again(), red({"mul", "sub"}));
  EXPECT_EQ(repo.retry(), red({"mul"}));
  repo.must("touch $PWD.up");
  EXPECT_EQ(repo.retry(), green({"mul"}));
}

TEST_F(Passed, AJobThatFailedThoughNoTestDidShowsNoPass) {
  const PullRequest repo(
      python, {{"lib/end.py",
                "import atexit, os\n" + functions({"crash(): atexit.register(os._exit, 3)"})}});
  EXPECT_TRUE(repo.push("return 1", "from lib.end import crash\n    crash()\n    return 1").second);
  EXPECT_TRUE(repo.retry().second);
  EXPECT_TRUE(repo.push({{"README.md", "2"}}).second);
}

TEST_F(Passed, ATestThatAStoppedRunNeverReachedStillRuns) {
  PullRequest repo(python, {});
  repo.command += " -x";
  repo.edit("lib/calc.py", "return 3", "return 4");
  EXPECT_EQ(repo.push("return 1", "return 5"), red({"add"}));
  EXPECT_EQ(repo.push("return 5", "return 0 + 1"), red({"add", "sub"}));
}

TEST_F(Passed, APushThatRanEverythingIsTheGroundOfTheNext) {
  const PullRequest repo(python, {});
  EXPECT_EQ(repo.push({{".whittle.yaml", "tests: true\nignore: [x]\n"}}),
            green({"add", "mul", "sub"}));
  EXPECT_EQ(repo.push("return 1", "return 0 + 1"), green({"add"}));
  EXPECT_EQ(repo.push("return 2", "return 0 + 2"), green({"mul"}));
  EXPECT_EQ(repo.push({{"README.md", "2"}}), green({}));
  EXPECT_EQ(repo.push("0 + 1", "0 + 2"), red({"add"}));
}

TEST_F(Passed, NewStateIsFoundAgainInEachPush) {
  const PullRequest repo(
      python, {{"tests/test_rows.py",
                printing_tests("from lib import calc", {"rows: assert not calc.ROWS"})}});
  EXPECT_TRUE(repo.push("return 1", "ROWS.append(1)\n    return 1").second);
  EXPECT_TRUE(repo.push({{"README.md", "2"}}).second);
  EXPECT_TRUE(repo.push("return 2", "return 0 + 2").second);
  EXPECT_FALSE(repo.push("ROWS.append(1)", "pass").second);
}

TEST_F(Passed, AWriteThatALaterPushHidesBehindAnAliasIsSeen) {
  const PullRequest repo(
      python, {{"lib/table.py", "T = {'a': 1}\ndef table():\n    return T\n"},
               {"lib/other.py", "from lib.table import table\nX = 1\n"},
               {"tests/test_table.py", printing_tests("from lib import table\nimport lib.other",
                                                      {"table: assert 'c' not in table.T"})}});
  EXPECT_FALSE(repo.push({{"lib/table.py", "T = {'a': 2}\ndef table():\n    return T\n"}}).second);
  EXPECT_TRUE(
      repo.push({{"lib/other.py", "from lib.table import table\nX = table().setdefault('c', 1)\n"}})
          .second);
}

TEST_F(Passed, ATestThatPassedWithoutAWriteRunsWhenThatIsBack) {
  const auto tests = [](const Strings& lines) {
    return Files{{"tests/test_a.py", printing_tests("from lib import calc", lines)}};
  };
  const Files writes = tests({"writes: calc.ROWS.append(1)"});
  const auto reads = [](const std::string& check) {
    return Files{{"tests/test_b.py", printing_tests("from lib import calc", {"reads: " + check})}};
  };
  for (const Files& without : {tests({"writes: pass"}), tests({})}) {
    const PullRequest repo(python, merged(writes, reads("pass")));
    EXPECT_FALSE(repo.push(merged(without, reads("assert not calc.ROWS"))).second);
    repo.edit("lib/calc.py", "return 1", "return 0 + 1");
    EXPECT_TRUE(repo.push(writes).second) << *without.begin()->second;
  }
}

TEST_F(Passed, WhatMainChangedBetweenTwoPushesCountsToo) {
  PullRequest repo(python, {{"lib/base.py", functions({"unit(): return 1"})}});
  repo.must("git checkout -qb topic");
  EXPECT_EQ(repo.push("return 1", "from lib.base import unit\n    return unit()"), green({"add"}));
  repo.must("git checkout -q -");
  repo.edit("lib/base.py", "1", "7");
  repo.merge("--run-all");
  repo.must("git checkout -q topic && git rebase -q " + repo.base);
  EXPECT_EQ(repo.again(), red({"add"}));
}

TEST_F(Passed, HoldsForShardsAndForAStepWithNoSingleTests) {
  const PullRequest shards(python, {}, "parallelism: 2, whittle: {split: true}");
  EXPECT_EQ(shards.push("return 1", "return 0 + 1"), green({"add"}));
  EXPECT_EQ(shards.push("return 2", "return 0 + 2"), green({"mul"}));
  const PullRequest whole(python, {}, "whittle: {tests: false}");
  EXPECT_EQ(whole.push("return 1", "return 0 + 1"), green({"add", "mul", "sub"}));
  EXPECT_EQ(whole.push("0 + 1", "0 + 1  # why"), green({}));
  EXPECT_EQ(whole.push("return 2", "return 5"), red({"add", "mul", "sub"}));
  EXPECT_EQ(whole.push({{"README.md", "3"}}), red({"add", "mul", "sub"}));
}

TEST_F(Passed, ServesOnlyItsOwnPullRequestAndNeverTheStore) {
  const PullRequest repo(python, {});
  repo.push("return 1", "return 0 + 1");
  repo.commit({{"README.md", "2"}});
  const auto runs_with = [&](const std::string& variables) {
    return repo.must(
        variables +
        " whittle generate --evidence ../evidence --passed ../earlier --format keys --base " +
        repo.base);
  };
  EXPECT_EQ(runs_with("BUILDKITE=true BUILDKITE_PULL_REQUEST=7"), "[]");
  for (const char* variables :
       {"BUILDKITE=true BUILDKITE_PULL_REQUEST=8", "BUILDKITE=true BUILDKITE_BRANCH=main",
        "BUILDKITE=true BUILDKITE_MERGE_QUEUE_BASE_BRANCH=main"})
    EXPECT_EQ(runs_with(variables), R"(["t"])") << variables;
  EXPECT_EQ(repo.generate("--passed ../earlier --record").status, 2);
  const std::string pipeline = repo.generate("--passed ../none").out;
  EXPECT_TRUE(contains(pipeline, "--record .whittle-recordings") &&
              !contains(pipeline, "whittle collect"))
      << pipeline;
  repo.must("truncate -s -9 ../earlier/*");
  EXPECT_EQ(runs_with(""), R"(["t"])");
}

}  // namespace
}  // namespace whittle::test
