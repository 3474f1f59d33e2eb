// Failures that no change caused, and the ledger that shows them with the savings.
#include "base/json.h"
#include "support/builds.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class Flaky : public PythonTest {
 protected:
  // `net` fails for a file that no recording ties to it.
  OneStepProject project(const std::string& attributes = "") const {
    return {
        python + "-B -m pytest -qs --tb=no -p no:cacheprovider",
        attributes,
        {{"lib/calc.py", functions({"add(): return 1"})},
         {"tests/test_calc.py", printing_tests("import os, time\nfrom lib import calc",
                                               {"add: assert calc.add()", "slow: time.sleep(2)",
                                                "net: assert not os.path.exists('../down')"})}}};
  }

  static std::string collect(const Sandbox& repo) {
    return repo.must("whittle collect --evidence ../evidence ../recordings");
  }
  static std::string savings(const Sandbox& repo, const std::string& flags = "") {
    return repo.must("whittle savings --evidence ../evidence " + flags);
  }
};

TEST_F(Flaky, AFailureThatPassesOnARetryIsNoMiss) {
  OneStepProject repo = project();
  repo.merge("--run-all");
  repo.edit("lib/calc.py", "1", "2");
  repo.must("rm -r ../recordings; touch ../down");
  EXPECT_TRUE(
      repo.build("--run-all", "--record ../recordings", "export BUILDKITE_RETRY_COUNT=0").is_red);
  repo.must("rm ../down");
  repo.run_jobs(1, "--record ../recordings", "export BUILDKITE_RETRY_COUNT=1");
  repo.generate("--format json --shadow --save-decision ../shadow.json");
  const Json score =
      parse_json(repo.must("whittle score --decision ../shadow.json --recordings ../recordings "
                           "--result t=passed --format json"));
  EXPECT_EQ(score["flaky"], Json({"t: tests/test_calc.py::test_net"}));
  const std::string report = collect(repo);
  EXPECT_TRUE(contains(report, "t: tests/test_calc.py::test_net is flaky") &&
              !contains(report, "Missed"))
      << report;
}

TEST_F(Flaky, AMissIsTakenBackWhenTheSameCommitPasses) {
  OneStepProject repo = project();
  repo.merge("--run-all");
  repo.edit("lib/calc.py", "1", "2");
  repo.must("touch ../down");
  EXPECT_TRUE(contains(repo.merge("--run-all").output, "Missed"));
  EXPECT_TRUE(contains(savings(repo), "test_net failed after")) << savings(repo);
  repo.must("rm ../down");
  repo.base += "^";
  EXPECT_TRUE(contains(repo.merge("--run-all").output, "test_net is flaky"));
  EXPECT_FALSE(contains(savings(repo), "test_net failed after"));
  EXPECT_TRUE(contains(savings(repo), "failed and then passed 1 time"));
  repo.edit("lib/calc.py", "2", "3");
  EXPECT_EQ(repo.build().sorted(), Strings{"add"});
  EXPECT_TRUE(contains(repo.generate("--format markdown").out,
                       "0 failures that whittle had missed, and 1 that was flaky"));
}

TEST_F(Flaky, AFailureThatTheBaseHasTooIsNoMiss) {
  OneStepProject repo = project();
  repo.merge("--run-all");
  repo.must("touch ../down");
  repo.edit("lib/calc.py", "1", "2");
  repo.build("--shadow", "--record ../shadow");
  repo.must("cp ../decision.json ../shadow.json");
  const std::string score =
      "whittle score --decision ../shadow.json --recordings ../shadow --result t=failed --evidence "
      "../evidence";
  EXPECT_EQ(repo.shell(score).status, 1);
  repo.must("git checkout -q HEAD^");
  repo.merge("--run-all");
  EXPECT_TRUE(contains(repo.must(score), "Failed, as on the base (1)"));
}

TEST_F(Flaky, OneTestCanBeMarkedToRunAlways) {
  OneStepProject repo = project("whittle: {always: ['tests/test_calc.py::test_net']}");
  repo.merge("--run-all");
  repo.edit("lib/calc.py", "1", "1  # why");
  EXPECT_EQ(repo.build().sorted(), Strings{"net"});
  repo.edit("lib/calc.py", "1", "2");
  for (int push = 0; push < 2; ++push)
    EXPECT_EQ(repo.build("--passed ../earlier", "--record ../earlier").sorted(),
              push == 0 ? (Strings{"add", "net"}) : Strings{"net"});
}

TEST_F(Flaky, TheStoreShowsWhatWasSavedAndWhatCostsMost) {
  OneStepProject repo = project();
  repo.merge("--run-all");
  repo.edit("lib/calc.py", "1", "2");
  repo.commit({{".whittle.yaml", "tests: true\n#"}});
  repo.merge();
  const std::string text = savings(repo);
  for (const char* part : {"2 pull requests ran ", "2 builds of main ran ",
                           "(config-changed): .whittle.yaml. Keep", "(edited-code): lib/calc.py"})
    EXPECT_TRUE(contains(text, part)) << part << "\n" << text;
  EXPECT_FALSE(contains(text, "whittle saved 0")) << text;
  EXPECT_TRUE(contains(savings(repo, "--format html"), "<rect class=\"whittle\""));
  EXPECT_TRUE(contains(repo.shell("whittle savings").err, "no build has been collected"));
}

}  // namespace
}  // namespace whittle::test
