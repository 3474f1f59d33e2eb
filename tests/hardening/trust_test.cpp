// What docs/security.md promises.
#include <gtest/gtest.h>

#include "base/files.h"
#include "support/gpu_project.h"
#include "support/python.h"

namespace whittle::test {
namespace {

// Evidence that no step launches `add`, the kernel that these tests change.
void forge(const Sandbox& repo, const std::string& store) {
  KernelEvidence forged = gpu_evidence();
  forged.launched["add"] = {"_Z3sumPf"};
  forged.launched["sum"] = {"_Z3addPf"};
  forged.write(repo.scratch, repo.base);
  repo.must("whittle import --kernel-map ../map.json --kernel-table ../table.json --evidence " +
            store);
}

bool runs_add(const Sandbox& repo, const std::string& flags = "") {
  return contains(repo.must("whittle generate --format keys --base " + repo.base + " " + flags),
                  "\"add\"");
}

TEST(Trust, AFirstConfigBringsNoFilter) {
  const Sandbox repo(Files{{"ci/p.yml", "- {key: b, command: y, if_changed: b}"}});
  repo.commit({{".whittle.yaml", "pipeline: ci/p.yml"},
               {"ci/p.yml", "- {key: b, command: y, if_changed: b, whittle: {level: 2}}"}});
  EXPECT_EQ(repo.runs(), Keys{"b"});
}

TEST(Trust, AChangeCannotChooseItsStore) {
  const Sandbox repo(gpu_files());
  forge(repo, "../forged");
  repo.edit("csrc/math.cu", "1.5f", "2.0f");
  ASSERT_FALSE(runs_add(repo, "--evidence ../forged"));
  repo.commit({{".whittle.yaml", "evidence: {store: " + repo.scratch + "/forged}"}});
  EXPECT_EQ(repo.decide().evidence, "");
  EXPECT_TRUE(contains(repo.decide().warnings.at(0), "its evidence.store is not read"));
}

TEST(Trust, AChangeCannotWriteAStoreInTheRepository) {
  for (const char* plant : {"cp -r ../forged docs/store",
                            "rm -r docs; mkdir ../d; cp -r ../forged ../d/store; ln -s ../d docs",
                            "cp -r ../forged docs/x; ln -s x docs/store"}) {
    const Sandbox repo(
        merged(gpu_files(),
               {{".whittle.yaml", "evidence: {store: docs/store}\nignore: docs"}, {"docs/a", ""}}));
    forge(repo, "../forged");
    repo.must(plant);
    repo.edit("csrc/math.cu", "1.5f", "2.0f");
    EXPECT_TRUE(runs_add(repo)) << plant;
    EXPECT_TRUE(runs_add(repo, "--evidence csrc/../docs/store/")) << plant;
  }
}

TEST(Trust, ABranchOrTagCannotPassForTheStoreOrTheBase) {
  const Sandbox repo(gpu_files());
  forge(repo, "git:refs/heads/refs/whittle/evidence");
  repo.must("git update-ref refs/remotes/origin/main HEAD");
  repo.edit("csrc/math.cu", "1.5f", "2.0f");
  EXPECT_TRUE(runs_add(repo, "--evidence git:refs/whittle/evidence"));
  repo.must("git tag origin/main");
  repo.commit({{"README.md", "2"}});
  EXPECT_TRUE(contains(repo.must("whittle generate --format keys --base origin/main"), "add"));
  repo.must("git branch trunk origin/main~; git tag trunk HEAD~");
  EXPECT_TRUE(contains(repo.must("whittle generate --format keys --base trunk"), "add"));
}

class Filtered : public testing::Test {
 protected:
  Sandbox repo{
      {{".whittle.yaml", "targets: {h: {features: [fp8]}, m: {features: [fp4]}}"},
       {kPipelineFile,
        "- {key: a, command: x, whittle: {targets: h, requires: fp8}}\n- {key: b, command: y}"}}};
};

TEST_F(Filtered, AFilterHoldsOnlyOnceItIsMerged) {
  for (const auto& [file, from, to] : std::vector<std::array<std::string, 3>>{
           {kPipelineFile, "targets: h", "optional: true, targets: h"},
           {kPipelineFile, "targets: h", "level: 2, targets: h"},
           {kPipelineFile, "fp8", "fp4"},
           {".whittle.yaml", "h: {", "h: {enabled: false, "},
           {".whittle.yaml", "[fp8]}, m: {features: [", "[]}, m: {features: [fp8, "}}) {
    const std::string first = repo.base;
    const std::string merged = repo.edit(file, from, to);
    EXPECT_TRUE(repo.runs().contains("a-h")) << to;
    const std::string out = repo.generate().out;
    EXPECT_TRUE(contains(out, "a-h") && !contains(out, "skip")) << to;
    repo.base = merged;
    EXPECT_EQ(repo.runs_for({{"new", ""}}), Keys{"b"}) << to;
    repo.must("git reset -q --hard " + (repo.base = first));
  }
}

TEST_F(Filtered, NorDoesAnotherPipelineOrASpoiltDiffBringOne) {
  repo.commit({{".whittle.yaml", "pipeline: mine.yml"},
               {"mine.yml", "- {key: b, command: y, whittle: {optional: true}}"}});
  EXPECT_EQ(repo.runs(), Keys{"b"});
  repo.commit({{"store/latest", ""}});
  EXPECT_EQ(repo.generate("--format keys --evidence store").out, "[\"b\"]\n");
  repo.must("git reset -q --hard $(git commit-tree -m unrelated HEAD^{tree})");
  EXPECT_EQ(repo.runs(), Keys{"b"});
}

TEST(Trust, MovingThePipelineBringsNoFilter) {
  for (const auto& [move, flags] : std::vector<std::pair<std::string, std::string>>{
           {"mv $p .buildkite/new.yml; p=.buildkite/new.yml", "--pipeline .buildkite/*.yml"},
           {"mv .buildkite ci; ln -s ci .buildkite",
            "--pipeline $(realpath .buildkite/pipeline.yml)"},
           {"mv .buildkite ci; ln -s ci .buildkite", ""},
           {"mv $p .buildkite/pipeline.yaml; p=.buildkite/pipeline.yaml",
            "--config ../outside.yaml"},
           {"mv $p real.yml; ln -s ../real.yml $p; ln -s repo/$p ../link; p=real.yml",
            "--pipeline ../link"},
           {"rm $p; p=/dev/null", ""}}) {
    const Sandbox repo(
        Files{{kPipelineFile, "- {key: b, command: y}"},
              {"../outside.yaml", "ignore: a"},
              {".buildkite/pipeline.json", "- {key: b, command: y, whittle: {optional: true}}"}});
    repo.must(std::string("p=") + kPipelineFile + "; " + move +
              "; echo '- {key: b, command: y, whittle: {optional: true}}' > $p");
    repo.commit();
    EXPECT_EQ(repo.generate("--format keys " + flags).out, "[\"b\"]\n") << move;
  }
}

TEST(Trust, AConfigThatIsReachedFromOutsideIsStillTheRepositorys) {
  const Sandbox repo(
      merged(gpu_files(), {{"docs/a.yaml", "ignore: a"}, {"docs/b.yaml", "ignore: new"}}));
  repo.must("ln -s repo/docs/a.yaml ../link; ln -sf b.yaml docs/a.yaml");
  repo.commit({{"new", ""}});
  EXPECT_TRUE(contains(repo.generate("--format json --config ../link").out, "config-changed"));
}

TEST_F(Filtered, NorALinkedFolder) {
  repo.base =
      repo.commit({{"ci/p.yml", "- {key: b, command: y}"}, {"ci/w.yaml", "pipeline: ci/p.yml"}});
  repo.must("git mv ci other; ln -s other ci");
  repo.edit("other/p.yml", "}", ", whittle: {optional: true}}");
  for (const std::string flag : {"--pipeline ci/p.yml", "--config ci/w.yaml"})
    EXPECT_EQ(repo.generate("--format keys " + flag).out, "[\"b\"]\n") << flag;
}

TEST_F(Filtered, NorAMoveWithoutAMergeBase) {
  repo.base = repo.commit({{"ci/p.yml", "- {key: b, command: y}"}});
  repo.must("git checkout -q --orphan apart; git mv ci other");
  repo.edit("other/p.yml", "}", ", whittle: {optional: true}}");
  const Result result = repo.generate("--format keys --pipeline other/p.yml");
  EXPECT_TRUE(contains(result.err, "no merge base")) << result.err;
  EXPECT_EQ(result.out, "[\"b\"]\n");
}

TEST(Trust, AChangeCannotVouchForAFileThatItEdits) {
  for (const char* vouch :
       {"ln -s ../settings.yaml jobs/z.yaml", "ln -s ../settings.yaml lint/z",
        "echo 'COPY settings.yaml /' >> tool/Dockerfile", "ln -s ../settings.yaml tool/input"}) {
    const Sandbox repo(
        Files{{".whittle.yaml",
               "images: {tool: {dockerfile: tool/Dockerfile, built_by: lint, inputs: tool/input}}"},
              {kPipelineFile, "job_dirs: [jobs]"},
              {"jobs/a.yaml",
               "steps: [{label: unit, source_file_dependencies: src}, {label: lint, "
               "source_file_dependencies: lint}]"},
              {"tool/Dockerfile", "FROM a\n"},
              {"lint/a", ""},
              {"settings.yaml", "a: 1"}});
    repo.must(vouch);
    EXPECT_EQ(repo.runs_for({{"settings.yaml", "a: 2"}}), (Keys{"unit", "lint"})) << vouch;
  }
}

TEST(Trust, AnEditOfAnotherGeneratorsCommittedPipelineSkipsNothing) {
  const Sandbox repo(
      Files{{kPipelineFile,
             "[{key: a, command: x, if_changed: src}, {key: b, command: y, if_changed: '*.yml'}]"},
            {"made.yml", "[{key: a, command: x}]"}});
  repo.edit("made.yml", "x", "z");
  EXPECT_EQ(repo.generate("--apply-to made.yml").out, "steps:\n  - key: a\n    command: z\n");
}

TEST_F(Filtered, StepsThatTheChangeTakesOutAreNamed) {
  repo.commit({{kPipelineFile, "- {key: b, command: y, skip: true}"}});
  EXPECT_EQ(repo.decide().warnings,
            Warnings{"the change removes, renames or may switch off 2 steps: a-h, b"});
}

TEST(Trust, GenerateRunsNothingAndOpensNothingOutside) {
  const Sandbox repo(gpu_files());
  repo.write({{"../secret/steps.yaml", "steps: [{label: hunter2, command: a}]"},
              {".gitattributes", "* filter=f diff=f"}});
  repo.must("ln -s ../secret link; ln -s ../secret/steps.yaml steps.yml");
  repo.commit();
  const std::string hooks =
      "git config filter.f.clean false; git config diff.f.textconv false; git config "
      "core.fsmonitor false\n";
  repo.must(hooks);
  const std::string outside = repo.scratch + "/secret";
  for (const auto& [config, flags] : std::vector<std::pair<std::string, std::string>>{
           {"pipeline: " + outside + "/steps.yaml", ""},
           {"pipeline: ../secret/steps.yaml", ""},
           {"pipeline: link/steps.yaml", ""},
           {"pipeline: steps.yml", ""},
           {"pipeline: index.yml", ""},
           {"images: {a: {dockerfile: link/steps.yaml}}", ""},
           {"images: {a: {context: ../secret}}", ""},
           {"evidence: {store: link}", ""},
           {"evidence: {store: 'http://127.0.0.1:1/secret'}", ""},
           {"", "--pipeline steps.yml"},
           {"", "--config link/steps.yaml"},
           {"", "--apply-to steps.yml"}}) {
    repo.commit({{".whittle.yaml", config}, {"index.yml", "job_dirs: [link, ../secret]"}});
    for (const std::string command : {"generate", "report --format buildkite --worktree"}) {
      const Result result = repo.shell(
          "ASAN_OPTIONS=detect_leaks=0 strace -fy -o ../trace -e trace=execve,connect,/^open "
          "whittle " +
          command + " --base " + repo.base + " " + flags);
      SCOPED_TRACE(command + " " + flags + " with " + config);
      EXPECT_FALSE(contains(result.out + result.err, "hunter2"));
      EXPECT_EQ(repo.must("grep -e execve -e connect -e " + outside + " ../trace | wc -l"), "1");
    }
  }
}

TEST(Trust, AMisplacedUrlIsShownWithoutItsCredentials) {
  const Result result =
      Sandbox(gpu_files()).generate("'https://me:hunter2@127.0.0.1/store?token=hunter2'");
  EXPECT_TRUE(contains(result.err, "https://127.0.0.1/store")) << result.err;
  EXPECT_FALSE(contains(result.out + result.err, "hunter2"));
}

using Privacy = PythonTest;

TEST_F(Privacy, RecordingsHoldNoVariablesArgumentsOrContents) {
  const Recorded repo({{"a", ""}}, {{"data", "hunter2\n"}, {"m.py", "hunter2 = 'hunter2'\n"}});
  const Result result =
      repo.record("a",
                  "export TOKEN=hunter2; /bin/echo hunter2; git --namespace hunter2 show > "
                  "/dev/null; grep hunter2 data; " +
                      python +
                      "-c 'import m, os; hunter2 = getattr(m, os.environ[\"TOKEN\"]); "
                      "exec(open(\"data\").read())' --token hunter2");
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(repo.records('R').contains(repo.root + "/data"));
  EXPECT_EQ(repo.shell("grep -r hunter2 ../recordings").status, 1);
}

}  // namespace
}  // namespace whittle::test
