// A project's own workflow on a real gitea, which schedules the jobs, and serves their tokens,
// git, artifacts and API.
#include "base/json.h"
#include "support/python.h"

namespace whittle::test {
namespace {

constexpr const char* kServedWorkflow = R"(on: {push: {branches: [main]}, pull_request: }
jobs:
  unit:
    runs-on: ubuntu-latest
    strategy: {matrix: {mode: [fast, slow]}}
    steps:
      - uses: actions/checkout@v6
      - run: PYTHON-Bm pytest -q -p no:cacheprovider --color=no >> "$STATE/ran.txt"
        env: {MODE: "${{ matrix.mode }}"}
  notes:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: cat n*s >> "$STATE/ran.txt"
)";

class Gitea : public PythonTest {
 protected:
  // Pushes HEAD, and waits for its run.
  void build(const std::string& branch) {
    repo.write({{"../state/ran.txt", ""}});
    log = repo.must("timeout 300 unshare -rn python3 -B " WHITTLE_SOURCE
                    "/tests/pipelines/stand_ins/gitea_runner.py ../state " +
                    branch + " 2>&1");
    result = read_json_file(repo.scratch + "/state/run.json");
  }

  void propose(const std::string& branch, const std::string& from, const std::string& to) {
    repo.must("git checkout -q -b " + branch + " main");
    repo.edit("calc.py", from, to);
    build(branch);
  }

  // What the jobs did, without pytest's details and times.
  std::string ran() const {
    return repo.must(
        "sed -n 's/^\\([0-9].*\\) in [0-9.]*s.*/\\1/p; /^noted/p' ../state/ran.txt | sort");
  }

  Sandbox repo{{{".github/workflows/ci.yml", replace_all(kServedWorkflow, "PYTHON", python)},
                {"calc.py", "def add(): return 1\ndef mul(): return 2\n"},
                {"test_calc.py",
                 "import calc, os\ndef test_add(): assert calc.add()\ndef test_other(): pass\n"
                 "def test_mode(): assert os.environ['MODE'] == 'fast' or calc.mul()\n"},
                {"notes", "noted\n"}}};
  std::string log;
  Json result;
};

TEST_F(Gitea, MainPublishesEvidenceThatPrunesPullRequestsAndKeepsTheirColour) {
  const std::string evidence =
      "git -C ../state/gitea/data/*repositories/owner/repo.git rev-parse refs/whittle/evidence";
  repo.must("whittle init --workflow .github/workflows/ci.yml");
  repo.commit();
  build("main");
  EXPECT_EQ(ran(), "3 passed\n3 passed\nnoted") << log;
  EXPECT_EQ(result["artifacts"].size(), 3U) << result;
  const Result published = repo.shell(evidence);
  ASSERT_EQ(published.status, 0) << log;

  propose("harmless", "1", "11");
  EXPECT_EQ(ran(), "1 passed, 2 deselected\n1 passed, 2 deselected") << log;
  EXPECT_EQ(result["jobs"]["notes"], "skipped") << result;
  EXPECT_EQ(result["jobs"]["whittle-gate"], "success") << result;
  ASSERT_EQ(result["comments"].size(), 1U) << log;
  const auto comment = result["comments"][0]["body"].get<std::string>();
  EXPECT_TRUE(contains(comment, "whittle skips 1 step and 4 tests")) << comment;

  propose("breaking", "2", "0");
  EXPECT_EQ(ran(), "1 failed, 2 deselected") << log;
  EXPECT_EQ(result["jobs"]["unit (fast)"], "success") << result;
  EXPECT_EQ(result["jobs"]["unit (slow)"], "failure") << result;
  EXPECT_EQ(result["jobs"]["whittle-gate"], "failure") << result;
  EXPECT_EQ(repo.shell(evidence).out, published.out);
}

}  // namespace
}  // namespace whittle::test
