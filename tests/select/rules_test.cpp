#include <gtest/gtest.h>

#include "support/gpu_project.h"

namespace whittle::test {
namespace {

Files with_steps(const std::string& steps, const std::string& config = "") {
  Files files = gpu_files();
  files[kPipelineFile] = files[kPipelineFile].value_or("") + steps;
  if (!config.empty()) files[".whittle.yaml"] = config;
  return files;
}

TEST(Everything, RunsWhenAskedOrWhenTheDiffCannotBeTrusted) {
  Sandbox repo(gpu_files());
  EXPECT_EQ(reason(repo.decide(), "sum"), "untrusted-diff");
  repo.commit({{"README.md", "x"}});
  EXPECT_EQ(repo.runs(), Keys{});
  EXPECT_EQ(running(repo.decide({"ci-all"})), all_gpu_steps());
  EXPECT_EQ(running(repo.decide({"ci-all-but"})), Keys{});
  for (const std::string& base :
       {std::string(), std::string(40, '0'), repo.must("git commit-tree -m apart HEAD^{tree}")}) {
    repo.base = base;
    EXPECT_TRUE(repo.decide().run_all) << base;
  }
}

TEST(Rule1, ConfigAndRunAllBeatIgnore) {
  const Sandbox repo(with_steps("", "ignore: ['**']\nrun_all: [pins]\n"));
  EXPECT_EQ(repo.runs_for({{"other", "x"}}), Keys{});
  EXPECT_EQ(repo.runs_for({{"pins/a", "x"}}), all_gpu_steps());
  EXPECT_EQ(repo.runs_for({{".whittle.yaml", "ignore: ['**']\n"}}), all_gpu_steps());
  EXPECT_EQ(repo.runs_for({{".whittle.yaml", std::nullopt}}), all_gpu_steps());
}

TEST(Rule2, ChangedDefinitionRunsTheStepAndItsConsumers) {
  const Sandbox repo(gpu_files());
  EXPECT_EQ(repo.runs_for(kPipelineFile, "steps:", "# note\nparked: {a: 1}\nsteps:"), Keys{});
  EXPECT_EQ(repo.runs_for(kPipelineFile, "parallelism: 2", "parallelism: 3"),
            (Keys{"image", "sum"}));
  EXPECT_EQ(repo.runs_for(kPipelineFile, "key: add", "key: plus"), (Keys{"image", "plus"}));
  EXPECT_EQ(repo.runs_for(kPipelineFile, "./make-image", "./make-image -v"), all_gpu_steps());
  EXPECT_EQ(repo.runs_for(kPipelineFile, "steps:", "env: {A: 1}\nsteps:"), all_gpu_steps());
}

TEST(Rule2, LosingAProducerOrMendingABrokenPipelineCounts) {
  Sandbox repo(Files{
      {kPipelineFile,
       "- {key: a, command: x, if_changed: a}\n- wait\n- {key: b, command: x, if_changed: b}\n"}});
  EXPECT_EQ(repo.runs_for(kPipelineFile, "- wait\n", ""), Keys{"b"});
  repo.base = repo.edit(kPipelineFile, "- wait", "- '");
  EXPECT_EQ(repo.runs_for(kPipelineFile, "- '", "- wait"), (Keys{"a", "b"}));
}

TEST(Rule2, PipelineBehindALinkIsCompared) {
  Sandbox repo(gpu_files());
  repo.must("git mv .buildkite/pipeline.yml docs.md && ln -s ../docs.md .buildkite/pipeline.yml");
  repo.base = repo.commit();
  EXPECT_EQ(repo.runs_for("docs.md", "parallelism: 2", "parallelism: 3"), (Keys{"image", "sum"}));
}

TEST(Rule3, NamedInputRunsEverythingAndSaysWhere) {
  const Sandbox repo(gpu_files());
  repo.commit({{"versions.cfg", "2"}});
  EXPECT_EQ(
      repo.decide().causes.at(0).detail,
      "versions.cfg is an input of the image (docker/Dockerfile:2, COPY); running everything");
  EXPECT_EQ(repo.runs(), all_gpu_steps());
}

TEST(Rule3, OnlyTheImagesUsersRunAndPayloadIsNoInput) {
  const Sandbox repo(
      with_steps("  - {key: apart, command: x, if_changed: csrc/py/**}\n  - {key: guest, command: "
                 "x, if_changed: g, whittle: {image: ci}}\n",
                 "images: {ci: {dockerfile: docker/Dockerfile, built_by: image, inputs: "
                 "[bake.hcl], payload: [csrc/py/**, loose/**]}}\n"));
  const Keys users{"image", "add", "norm", "sum", "guest"};
  for (const char* path : {"versions.cfg", "bake.hcl", "csrc/new.cu", ".dockerignore"})
    EXPECT_EQ(repo.runs_for({{path, "x"}}), users) << path;
  EXPECT_EQ(repo.runs_for({{"csrc/py/a.py", "x"}}), (Keys{"image", "add", "norm", "sum", "apart"}));
  EXPECT_EQ(repo.runs_for({{"loose/a", "x"}}).size(), 6U);
}

TEST(Rule4, WatchAndAlwaysBeatEvidence) {
  const Sandbox repo(
      with_steps("  - {key: eye, command: x, if_changed: e, whittle: {watch: [csrc/math.cu]}}\n  - "
                 "{key: ever, command: x, if_changed: e, whittle: {always: true}}\n"));
  KernelEvidence evidence = gpu_evidence();
  evidence.launched["eye"] = evidence.launched["ever"] = {"_Z3sumPf"};
  evidence.publish(repo);
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), (Keys{"image", "add", "eye", "ever"}));
  EXPECT_EQ(repo.runs_for({{"README.md", "x"}}), Keys{"ever"});
}

TEST(Rule5, AnyRecordingAddsItsStepAndItsConsumers) {
  const Sandbox repo(
      with_steps("  - {key: tune, command: x, if_changed: t}\n  - {key: use, command: x, "
                 "if_changed: u, depends_on: tune}\n"
                 "  - {key: soak, command: x, if_changed: t, whittle: {optional: true}}\n"));
  KernelEvidence evidence = gpu_evidence();
  evidence.launched["tune"] = evidence.launched["soak"] = {"_Z3addPf"};
  evidence.failed = {"tune"};
  evidence.publish(repo);
  EXPECT_EQ(repo.runs_for("csrc/bind.cpp", "max_rows()", "1"),
            (Keys{"image", "add", "norm", "sum", "tune", "use"}));
  repo.edit("csrc/math.cu", "1.5f", "2.0f");
  const select::Decision decision = repo.decide();
  EXPECT_EQ(running(decision), (Keys{"image", "add", "tune", "use"}));
  EXPECT_EQ(reason(decision, "tune"), "kernel-launched");
  EXPECT_EQ(reason(decision, "norm"), "not-touched");
  EXPECT_TRUE(decision.steps.back().worth_running);
}

TEST(Rule6, DeclaredNamedAndPathlessStepsRunWithoutProof) {
  const Sandbox repo(
      with_steps("  - {key: named, command: pytest suite, if_changed: {include: [n/**], exclude: "
                 "[n/skip]}}\n  - {key: pathless, command: x}\n",
                 "ignore: [golden/**, n/**]\n"));
  EXPECT_EQ(repo.runs_for({{"golden/sum.txt", "7"}}), (Keys{"image", "sum"}));
  EXPECT_EQ(repo.runs_for({{"suite/a.py", "x"}}), (Keys{"named", "pathless"}));
  EXPECT_EQ(repo.runs_for({{"README.md", "x"}}), Keys{"pathless"});
  EXPECT_EQ(repo.runs_for({{"n/skip", "x"}}), Keys{});
  EXPECT_EQ(repo.runs_for({{"golden/sum.txt", std::nullopt}, {"n/skip", "6\n"}}),
            (Keys{"image", "sum"}));
}

TEST(Rule6, ProducersScriptRunsItsConsumers) {
  EXPECT_EQ(Sandbox(gpu_files()).runs_for({{"make-image", "x"}}), all_gpu_steps());
}

TEST(Rule6, UnusableOrUnrelatedRecordingsExcuseNothing) {
  const Sandbox repo(gpu_files());
  KernelEvidence evidence = gpu_evidence();
  evidence.failed = {"norm"};
  evidence.launched["sum"] = {};
  evidence.publish(repo);
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), all_gpu_steps());
  gpu_evidence().publish(repo);
  repo.edit("csrc/math.cu", "1.5f", "2.0f");
  EXPECT_EQ(repo.runs(), (Keys{"image", "add"}));
  EXPECT_EQ(running(repo.decide({"ci-level 2"})), all_gpu_steps());
  evidence = gpu_evidence();
  evidence.map_commit = std::string(40, '1');
  evidence.publish(repo);
  EXPECT_EQ(repo.runs(), all_gpu_steps());
}

TEST(Rule6, UntestedKernelFallsToDeclaredPaths) {
  const Sandbox repo(gpu_files());
  gpu_evidence().publish(repo);
  repo.edit("csrc/math.cu", "9.0f", "8.0f");
  EXPECT_EQ(repo.runs(), all_gpu_steps());
  EXPECT_EQ(repo.decide().untested.at(0).name, "spare");
}

TEST(Rule7, UnknownFileRunsEverythingUnlessAnOptionalStepKnowsIt) {
  const Sandbox repo(
      with_steps("  - {key: soak, command: x, if_changed: soak/**, whittle: {optional: true}}\n"));
  EXPECT_EQ(repo.runs_for({{"mystery", "x"}}), all_gpu_steps());
  EXPECT_EQ(repo.runs_for({{"soak/a", "x"}}), Keys{});
}

TEST(Rule7, AChangeCannotVouchForAnOldFile) {
  const Sandbox repo(merged(gpu_files(), {{"mystery", "1"}}));
  const Files claim = with_steps("  - {key: claim, command: x, if_changed: '{mystery,novel}'}\n");
  EXPECT_EQ(repo.runs_for(merged(claim, {{"mystery", "2"}})).size(), 5U);
  EXPECT_EQ(repo.runs_for(merged(claim, {{"novel", "2"}})), Keys{"claim"});
}

TEST(Rule7, StepsThatCannotTestAFileDoNotVouchForIt) {
  const Sandbox repo(
      with_steps("  - {key: off, command: x, if_changed: off/**, skip: true}\n  - {key: lint, "
                 "command: x, if_changed: '**', whittle: {gate: true}}\n"));
  EXPECT_EQ(repo.runs_for({{"off/a", "x"}}).size(), 5U);
}

TEST(Rule3, TargetsAndArgumentsInCommandsCountWhenNoImageIsConfigured) {
  const Sandbox repo({{kPipelineFile,
                       "- {key: a, command: 'docker build --target=test --build-arg V=gpu .', "
                       "if_changed: deps/**}\n- {key: b, command: x, if_changed: b}\n"},
                      {"Dockerfile", "FROM x AS test\nARG V=cpu\nCOPY deps/$V.txt /\nFROM x\n"}});
  EXPECT_EQ(repo.runs_for({{"deps/gpu.txt", "x"}}), (Keys{"a", "b"}));
}

TEST(Rule6, LinksAndConftestFilesLeadToTheirUsers) {
  Sandbox repo({{kPipelineFile,
                 "- {key: own, command: x, if_changed: [real/**, t/**]}\n- {key: runs, command: "
                 "./run.sh, if_changed: r}\n"
                 "- {key: declares, command: x, if_changed: d/**}\n- {key: py, command: pytest "
                 "t/unit, if_changed: p}\n"},
                {"real/a.sh", "1"}});
  repo.must("ln -s real/a.sh run.sh && mkdir d && ln -s ../real d/shared");
  repo.base = repo.commit();
  EXPECT_EQ(repo.runs_for({{"real/a.sh", "2"}}), (Keys{"own", "runs", "declares"}));
  EXPECT_EQ(repo.runs_for({{"t/conftest.py", "2"}}), (Keys{"own", "py"}));
}

TEST(Rule2, ABlocksQuestionsArePartOfWhatFollows) {
  const Sandbox repo(Files{{kPipelineFile,
                            "- {block: Ask, fields: [{key: k, text: K, default: one}]}\n- {key: b, "
                            "command: x, if_changed: b}\n"}});
  EXPECT_EQ(repo.runs_for(kPipelineFile, "one", "two"), Keys{"b"});
}

TEST(Submodule, BumpRunsTheStepsThatDeclareItsFiles) {
  Sandbox repo(with_steps("  - {key: vendor, command: x, if_changed: third/lib/src/**}\n"));
  repo.must("git update-index --add --cacheinfo 160000," + repo.base +
            ",third/lib && git commit -qm bump");
  EXPECT_EQ(repo.runs(), Keys{"vendor"});
}

TEST(Closure, RunsDependenciesAndProducersButNotGatesOrFilteredSteps) {
  const Sandbox repo(Files{{kPipelineFile, R"(
- {key: seed, command: x, if_changed: s, whittle: {optional: true}}
- {key: build, command: x, if_changed: b, depends_on: seed}
- {key: lint, command: x, if_changed: l, whittle: {gate: true}}
- {key: deep, command: x, if_changed: t, whittle: {level: 2}}
- {key: off, command: x, if_changed: t, skip: broken}
- wait
- {key: test, command: x, if_changed: t}
)"}});
  repo.commit({{"t", "x"}});
  const select::Decision decision = repo.decide();
  EXPECT_EQ(running(decision), (Keys{"seed", "build", "test"}));
  EXPECT_EQ(reason(decision, "deep"), "higher-level");
  EXPECT_FALSE(decision.steps[1].baseline);
  EXPECT_TRUE(running(repo.decide({"ci-level 2"})).contains("deep"));
}

TEST(Targets, CopiesDependOnTheirOwnTargetAndUnfitOnesDrop) {
  const Sandbox repo(
      {{".whittle.yaml", "targets: {new: {features: [fp8], agents: {queue: n}}, old: {}}\n"},
       {kPipelineFile,
        "- {key: build, command: x, if_changed: b, whittle: {targets: [new, old]}}\n"
        "- {key: fp8, command: x, if_changed: f, depends_on: build, whittle: {targets: [new, old], "
        "requires: fp8}}\n"}});
  repo.commit({{"f", "x"}});
  EXPECT_EQ(repo.runs(), (Keys{"build-new", "fp8-new"}));
  EXPECT_EQ(reason(repo.decide(), "fp8-old"), "unfit-target");
  EXPECT_TRUE(contains(repo.generate("--format markdown").out, "Runs on new (2)"));
}

TEST(Freshness, OnlyTheStepsThatTheDriftSelectsLoseTheirExcuse) {
  Sandbox repo(gpu_files());
  gpu_evidence().publish(repo);
  repo.base = repo.edit("csrc/sum.cu", "2.5f", "3.5f");
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), (Keys{"image", "add", "sum"}));
  repo.base =
      repo.edit(kPipelineFile, "key: norm, command: check", "key: norm, command: check all");
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), all_gpu_steps());
}

TEST(Freshness, EvidenceMayBeNewerThanTheBase) {
  Sandbox repo(gpu_files());
  const std::string old = repo.base;
  repo.base = repo.edit("csrc/sum.cu", "2.5f", "3.5f");
  gpu_evidence().publish(repo);
  repo.base = old;
  repo.must("git checkout -q " + old);
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), (Keys{"image", "add", "sum"}));
}

TEST(Freshness, OldOrAbsentCommitsExcuseNothing) {
  Sandbox repo(gpu_files());
  gpu_evidence().publish(repo);
  repo.base = repo.must(
      "GIT_COMMITTER_DATE=\"@$(($(date +%s) + 15 * 86400)) +0000\" git commit -q --allow-empty -m "
      "later && git rev-parse HEAD");
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), all_gpu_steps());
  const std::string base = std::exchange(repo.base, std::string(40, 'a'));
  repo.must("rm -r ../evidence");
  gpu_evidence().publish(repo);
  repo.base = base;
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), all_gpu_steps());
}

}  // namespace
}  // namespace whittle::test
