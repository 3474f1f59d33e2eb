// The workflows run under act, with stand-ins for GitHub's API and for its artifact actions.
#include "base/files.h"
#include "base/json.h"
#include "base/yaml/parse.h"
#include "support/act.h"
#include "support/gpu_project.h"
#include "support/python.h"

namespace whittle::test {
namespace {

// Each step leaves its name in ran.txt. NOTE must stay text.
constexpr const char* kSteps = R"(env: {NOTE: "a'b \"c\" `d` $$(e)."}
steps:
  - {key: image, command: 'echo image >> $$STATE/ran.txt', if_changed: Dockerfile}
  - {key: add, command: 'echo "add $$NOTE" >> $$STATE/ran.txt', depends_on: image, if_changed: "csrc/**"}
  - {key: sum, command: 'echo sum >> $$STATE/ran.txt', depends_on: image, if_changed: "csrc/**"}
)";

class Workflows : public testing::Test {
 protected:
  void SetUp() override { repo.must("whittle init --platform github"); }

  void enforce() { repo.must("sed -i 's/ --shadow}/}/' .github/workflows/whittle.yml"); }

  void publish() {
    repo.base = repo.commit();
    const KernelEvidence evidence{{{"csrc/k.cu", {"_Z3addv", "_Z3sumv"}, {}}},
                                  {{"add", {"_Z3addv"}}, {"sum", {"_Z3sumv"}}}};
    evidence.write(repo.scratch, repo.base);
    repo.must(
        "whittle import --evidence git:refs/whittle/evidence --kernel-map ../map.json "
        "--kernel-table ../table.json\n"
        "git push -qf origin main refs/whittle/evidence && git update-ref -d "
        "refs/whittle/evidence");
  }

  ActProject repo{
      {{kPipelineFile, kSteps},
       {"README.md", "r"},
       {"docker/Dockerfile", "FROM debian\nCOPY csrc /csrc\n"},
       {"csrc/k.cu",
        "__global__ void add() { int a = 11; }\n__global__ void sum() { int s = 21; }\n"}}};
};

TEST_F(Workflows, KernelChangeRunsItsStepAfterItsDependency) {
  enforce();
  publish();
  repo.edit("csrc/k.cu", "11", "12");
  const Result result = repo.pull_request("whittle.yml");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(repo.ran(), "image\nadd a'b \"c\" `d` $(e).\n") << result.out;
  ASSERT_EQ(repo.comments().size(), 1U);
  EXPECT_TRUE(contains(repo.comments()[0].at("body").get<std::string>(), "launched add"));
}

TEST_F(Workflows, DocsChangeRunsNothingAndPassesOnAForksToken) {
  enforce();
  publish();
  repo.write({{"../state/api.json", R"({"comments": [], "read_only": true})"}});
  repo.commit({{"README.md", "s"}});
  const Result result = repo.pull_request("whittle.yml");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(repo.ran(), "");
  // act would run a blank job for an empty matrix, where GitHub fails.
  EXPECT_FALSE(contains(result.out, "whittle stage"));
  EXPECT_EQ(read_json_file(repo.scratch + "/state/api.json").value("refused", 0), 1);
}

TEST_F(Workflows, FailedPlannerFailsTheGate) {
  publish();
  repo.commit({{".whittle.yaml", "pipelin: x"}});
  const Result result = repo.pull_request("whittle.yml");
  EXPECT_NE(result.status, 0);
  EXPECT_TRUE(job_failed(result, "whittle gate")) << result.out;
  EXPECT_EQ(repo.ran(), "");
}

TEST_F(Workflows, SelectedStepWithNoCommandFailsTheGate) {
  publish();
  repo.commit({{kPipelineFile, "- {key: typo, run: make test}"}});
  const Result result = repo.pull_request("whittle.yml");
  EXPECT_NE(result.status, 0);
  EXPECT_TRUE(job_failed(result, "whittle gate")) << result.out;
  EXPECT_TRUE(contains(result.out, "commandless=[\"typo\"]")) << result.out;
}

TEST_F(Workflows, ShadowRunsTheBaselineAndScoresInTheSameComment) {
  publish();
  Json api{{"jobs", {{{"name", "stage2 / sum"}, {"conclusion", "failure"}}}},
           {"comments", Json::array()}};
  for (int id = 1; id <= 120; ++id)
    api["comments"].push_back(
        {{"id", id}, {"user", {{"type", "User"}}}, {"body", "<!-- whittle --> no"}});
  repo.write({{"../state/api.json", api.dump()}});
  repo.edit("csrc/k.cu", "11", "12");
  const Result result = repo.pull_request("whittle.yml");
  EXPECT_TRUE(contains(repo.ran(), "sum\n")) << result.out;
  ASSERT_EQ(repo.comments().size(), 121U);
  const auto body = repo.comments().back().at("body").get<std::string>();
  EXPECT_TRUE(contains(body, "would have skipped 1 step that failed")) << body;
  EXPECT_TRUE(contains(body, "Shadow mode"));
}

// act gives up when a called workflow fails, so the gate's script is run directly.
TEST(Gate, PassesOnlyIfEveryPlannedStageDid) {
  const yaml::Node workflow = yaml::parse(
      "whittle.yml", read_file(WHITTLE_SOURCE "/pipelines/github/workflows/whittle.yml"));
  const auto gate = [&](const std::string& count, const std::string& stages) {
    return run({"env", "PLAN=success", "COUNT=" + count, "STAGES=" + stages, "bash", "-ec",
                workflow["jobs"]["gate"]["steps"].items().at(0)["run"].text()})
        .status;
  };
  EXPECT_EQ(gate("2", "success success skipped skipped"), 0);
  EXPECT_EQ(gate("2", "success failure skipped skipped"), 1);
  EXPECT_EQ(gate("2", "success skipped skipped skipped"), 1);
  EXPECT_EQ(gate("", "skipped skipped skipped skipped"), 1);
}

TEST_F(Workflows, RecordingPublishesTheEvidenceRef) {
  repo.commit();
  const Result result = repo.act("workflow_dispatch", "whittle-record.yml",
                                 {{"repository", {{"default_branch", "main"}}}});
  EXPECT_TRUE(contains(result.out, "3 of 3 recordings usable")) << result.out;
  EXPECT_EQ(repo.must("git -C ../origin for-each-ref --format='%(refname)' refs/whittle"),
            "refs/whittle/evidence");
}

TEST_F(Workflows, APullRequestsJobLeavesTestsOut) {
  const std::string python = test_python();
  enforce();
  repo.base =
      repo.commit({{kPipelineFile, "- {key: t, command: '" + python +
                                       "-Bm pytest -p no:cacheprovider > $$STATE/ran.txt'}\n"},
                   {"test_a.py", "def test_a(): 1\ndef test_b(): 2\n"}});
  repo.act("workflow_dispatch", "whittle-record.yml",
           {{"repository", {{"default_branch", "main"}}}});
  repo.edit("test_a.py", "1", "11");
  const Result result = repo.pull_request("whittle.yml");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_TRUE(contains(repo.ran(), "1 passed, 1 deselected")) << result.out;
}

TEST(Templates, PassTheLintersAndSchemas) {
  const Sandbox repo(Files{{"Dockerfile", "FROM x"}});
  repo.must("whittle init --platform github && whittle init --platform buildkite");
  for (const char* check :
       {"actionlint",
        "check-jsonschema --builtin-schema vendor.github-workflows .github/workflows/*",
        "check-jsonschema --builtin-schema vendor.github-actions .whittle/github/action/action.yml",
        "check-jsonschema --builtin-schema vendor.buildkite .buildkite/* .whittle/steps.yml",
        "check-jsonschema --schemafile .whittle/schema.json .whittle.yaml " WHITTLE_SOURCE
        "/rules/* " WHITTLE_SOURCE "/examples/*/.whittle.yaml",
        "echo 'ignor: x' > bad.yaml; ! check-jsonschema --schemafile .whittle/schema.json "
        "bad.yaml"}) {
    const Result result = repo.shell(check);
    EXPECT_EQ(result.status, 0) << check << "\n" << result.out << result.err;
  }
}

}  // namespace
}  // namespace whittle::test
