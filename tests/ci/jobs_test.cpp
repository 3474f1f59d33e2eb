#include <gtest/gtest.h>

#include "base/json.h"
#include "base/shell_words.h"
#include "base/yaml/parse.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

using yaml::Node;

Json matrix_of(const Result& result) {
  for (const std::string_view line : lines_of(result.out)) {
    if (line.starts_with("matrix=")) return parse_json(line.substr(7)).at("include");
  }
  throw Error(result.err);
}

Files batched() {
  return {{".whittle.yaml", "targets: {x: {runs_on: rx}, y: {runs_on: ry}}"},
          {kPipelineFile, R"(- {key: after, command: t, depends_on: b, if_changed: b.txt}
- group: gpu
  whittle: {batch: gpu, targets: [x, y]}
  steps:
    - {key: a, command: 'echo "a $$V"; exit $${FAIL:-0}', env: {V: "it's"}, depends_on: build, if_changed: [a.txt, b.txt], timeout_in_minutes: 5}
    - {key: build, command: 'echo built; exit $${BREAK:-0}', if_changed: none, timeout_in_minutes: 10}
    - {key: b, command: 'echo "b $$V"', depends_on: build, if_changed: b.txt, timeout_in_minutes: 20}
)"}};
}

TEST(Batches, OneJobATargetBuildsOnceAndRunsOnlyTheSelected) {
  const Sandbox repo(batched());
  repo.commit({{"a.txt", ""}});
  const Json jobs = matrix_of(repo.generate("--format github"));
  ASSERT_EQ(jobs.size(), 2U);
  EXPECT_EQ(jobs[1].at("key"), "gpu-y");
  EXPECT_EQ(jobs[1].at("runs_on"), "ry");
  EXPECT_EQ(jobs[1].at("timeout_minutes"), 15);
  EXPECT_EQ(run({"bash", "-ec", jobs[0].at("command")}).out,
            "--- build-x\nbuilt\n--- a-x\na it's\n");
}

TEST(Batches, AFailureStopsOnlyItsDependentsAndEachIsRecorded) {
  const Sandbox repo(batched());
  repo.commit({{"b.txt", ""}});
  const Json jobs = matrix_of(repo.generate("--format github --record"));
  EXPECT_EQ(jobs[0].at("stage"), 2);
  const std::string command = " bash -ec " + shell_quoted(jobs[1].at("command").get<std::string>());
  EXPECT_EQ(repo.shell("BREAK=1" + command).out,
            "--- build-x\nbuilt\nbuild-x failed\na-x did not run\nb-x did not run\n");
  const Result result = repo.shell("GITHUB_RUN_ATTEMPT=2 FAIL=3" + command);
  EXPECT_EQ(result.status, 3);
  EXPECT_TRUE(result.out.ends_with("a-x failed\n--- b-x\nb \n")) << result.out;
  EXPECT_TRUE(contains(repo.must("whittle collect --evidence ../e .whittle-recordings"),
                       "2 of 3 recordings usable"));
  const Node steps = yaml::parse("out", repo.generate().out)["steps"];
  EXPECT_EQ(steps.items().at(0)["depends_on"].as_strings(""), (Strings{"gpu-x", "gpu-y"}));
  EXPECT_EQ(steps.items().at(1)["steps"].items().size(), 2U);
}

TEST(Batches, StepsThatCannotShareAJobAreRefused) {
  const std::string a = "- {key: a, command: t, whittle: {batch: g}}\n";
  for (const auto& [rest, cause] : std::map<std::string, std::string>{
           {"- {key: b, command: t, agents: {q: 1}, whittle: {batch: g}}",
            "agents must be the same"},
           {"- wait\n- {key: b, command: t, whittle: {batch: g}}", "a wait, block or group parts"},
           {"- {key: b, command: t, parallelism: 2, whittle: {batch: g}}",
            "cannot have parallelism"},
           {"- {key: g, command: t}", "also the name of a batch"},
           {"- {key: c, command: t, depends_on: a}\n- {key: b, command: t, depends_on: c, whittle: "
            "{batch: g}}",
            "wait for itself"}}) {
    const Result result = Sandbox({{kPipelineFile, a + rest}}).generate();
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(contains(result.err, cause)) << result.err;
  }
}

TEST(Limits, LargeBuildsAreSplitWhereOrderAllows) {
  const std::string steps =
      "- {key: a, command: t, parallelism: 300}\n- {key: b, command: t, parallelism: 300, "
      "depends_on: a}\n";
  const Sandbox repo({{kPipelineFile, steps}});
  std::map<int, int> stages;
  for (const Json& job : matrix_of(repo.generate("--format github")))
    ++stages[job.at("stage").get<int>()];
  EXPECT_EQ(stages, (std::map<int, int>{{1, 256}, {2, 44}, {3, 256}, {4, 44}}));
  EXPECT_TRUE(contains(repo.generate().err, "pass --job-limit"));
  EXPECT_EQ(yaml::parse_all("out", repo.generate("--job-limit 500").out).size(), 2U);
  repo.commit({{kPipelineFile, steps + "- wait\n- {command: t}"}});
  const Result whole = repo.generate("--job-limit 500");
  EXPECT_EQ(yaml::parse_all("out", whole.out).size(), 1U);
  EXPECT_TRUE(contains(whole.err, "over the limit of 500"));
}

TEST(Targets, DropsAreLoggedAndAnImagesVariantAffectsOnlyItsTarget) {
  const Sandbox repo(
      {{".whittle.yaml", R"(targets: {x: {}, y: {}, z: {enabled: false}}
images: {ci: {args: {LIST: x.lst}, targets: {y: {args: {LIST: y.lst}}}}})"},
       {"Dockerfile", "FROM b\nARG LIST\nCOPY $LIST /\n"},
       {"x.lst", ""},
       {"y.lst", ""},
       {kPipelineFile,
        "- {key: t, command: t, if_changed: none, whittle: {image: ci, targets: [x, y, z]}}"}});
  EXPECT_EQ(repo.runs_for({{"x.lst", "1"}}), Keys{"t-x"});
  EXPECT_EQ(repo.runs_for({{"y.lst", "1"}}), Keys{"t-y"});
  EXPECT_TRUE(contains(repo.generate().err, "dropped t-z: the target z is disabled"));
}

TEST(ApplyTo, MatchesByKeyThenLabelAndKeepsWhatOthersNeed) {
  std::string ours =
      "- {key: hit, command: t, if_changed: a}\n- {key: opt, command: t, whittle: {optional: "
      "true}}\n";
  for (const char* key : {"keyed", "labelled", "needed", "waited"})
    ours += std::string("- {key: ") + key + ", label: L " + key + ", command: t, if_changed: b}\n";
  const Sandbox repo({{kPipelineFile, ours}});
  repo.commit({{"a", ""}});
  repo.write({{"../theirs.yml", R"(steps:
  - {key: hit, command: x, if_changed: other}
  - {key: keyed, command: x}
  - {key: namesake, label: L keyed, command: x}
  - {key: needed, command: x}

  - {key: own, command: x, depends_on: [needed]}
  - {block: b, key: gate, depends_on: []}
  - {key: opt, command: x, depends_on: gate}
  - group: g
    if_changed: other
    depends_on: []
    steps: [{key: waited, command: x}, wait, {command: unknown}, {key: z, label: L labelled, command: x}]
)"}});
  const Result result = repo.generate("--apply-to - < ../theirs.yml");
  const std::vector<Node> steps = yaml::parse("out", result.out)["steps"].items();
  Keys skipped;
  for (const auto* list : {&steps, &steps.back()["steps"].items()}) {
    for (const Node& step : *list) {
      if (step["skip"].present()) skipped.insert(step["key"].text());
    }
  }
  EXPECT_EQ(skipped, (Keys{"keyed", "z"}));
  EXPECT_FALSE(contains(result.out, "if_changed"));
  EXPECT_EQ(repo.generate("--shadow --apply-to ../theirs.yml").out,
            repo.shell("cat ../theirs.yml").out);
}

}  // namespace
}  // namespace whittle::test
