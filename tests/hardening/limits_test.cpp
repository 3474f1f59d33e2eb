// Each input is the worst of its kind that we know, and whittle gets 1 GiB and a minute of CPU.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <functional>

#include "base/bytes.h"
#include "base/compress.h"
#include "base/files.h"
#include "base/json.h"
#include "evidence/format.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

std::string times(size_t count, const std::string& format) {
  std::string out;
  const bool numbered = contains(format, "#");
  for (size_t i = 0; i < count; ++i)
    out += numbered ? replace_all(format, "#", std::to_string(i)) : format;
  return out;
}

Result capped(const Sandbox& repo, const std::string& flags = "--format json") {
  return repo.shell(
      "ulimit -d 1048576; ulimit -t 60; [ -d ../evidence ] && set -- --evidence ../evidence\n"
      "exec whittle generate --base " +
      repo.base + " \"$@\" " + flags);
}

Keys running_in(const Result& result) {
  EXPECT_EQ(result.status, 0) << result.err;
  Keys keys;
  const Json decision = parse_json(result.out);
  for (const Json& step : decision.at("steps")) {
    if (step.at("run")) keys.insert(step.at("key").get<std::string>());
  }
  return keys;
}

struct Refusal {
  const char* name;
  const char* cause;
  std::function<Files()> files;
  const char* format = "buildkite";
};
void PrintTo(const Refusal& refusal, std::ostream* out) { *out << refusal.name; }

Files steps(const std::string& text) { return {{kPipelineFile, text}}; }

std::string aliases(size_t levels) {
  std::string text = "a0: &a0 [x, x]\n";
  for (size_t i = 1; i <= levels; ++i)
    text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  return text;
}

const std::vector<Refusal> kRefusals{
    {"Size", "over the limit of 16 MiB", [] { return steps(std::string(17 << 20, ' ')); }},
    {"Values", "punctuation marks", [] { return steps("[" + times(4'000'000, "a,")); }},
    {"Nesting", "nesting of values", [] { return steps(std::string(1'000'000, '[')); }},
    {"Aliases", "aliases expanded", [] { return steps(aliases(60)); }},
    {"AliasesInManyFiles", "limit",
     [] {
       Files files{{kPipelineFile, "job_dirs: [jobs]"}};
       for (int i = 0; i < 300; ++i)
         files[fmt::format("jobs/{}.yaml", i)] =
             aliases(17) + "steps: [{label: a" + std::to_string(i) + ", x: *a17}]";
       return files;
     }},
    {"Steps", "number of steps", [] { return steps(times(20'001, "- {key: k#, command: a}\n")); }},
    {"Jobs", "number of jobs",
     [] { return steps(times(11, "- {command: a, parallelism: 10000}\n")); }},
    {"Matrix", "number of its jobs",
     [] { return steps("- {command: a, matrix: {setup: {" + times(30, "d#: [a, b], ") + "}}}"); }},
    {"Documents", "limit", [] { return steps(times(15'000, "---\nenv: {A: '#'}\nsteps: []\n")); }},
    {"SharedEnvironment", "limit",
     [] {
       return steps("env: {" + times(20'000, "V#: a/b#, ") + "}\nsteps:\n" +
                    times(10'000, "- command: a\n"));
     }},
    {"SharedPatterns", "limit",
     [] {
       return steps("- group: g\n  if_changed: [" + times(50'000, "a#/*, ") + "]\n  steps:\n" +
                    times(10'000, "  - command: a\n"));
     }},
    {"WildcardsInCommands", "limit",
     [] { return steps("- command: a " + times(1'000'000, "*a#/b ")); }},
    {"OutputOfJobs", "limit",
     [] { return steps("- {parallelism: 10000, command: " + std::string(1 << 20, 'a') + "}"); },
     "github"},
    {"RunnersOfJobs", "limit",
     [] {
       return steps("- {parallelism: 10000, command: a, runs_on: [" + times(3000, "a,") + "]}");
     },
     "github"},
    {"WaitsToApplyTo", "limit",
     [] {
       return Files{{"made.yml", "- command: a\n" + times(15'000, "- wait\n")}};
     },
     "buildkite --apply-to made.yml"},
    {"NeedsToApplyTo", "limit",
     [] {
       return Files{{"made.yml", times(30'000, "- {command: a, depends_on: ['']}\n")}};
     },
     "buildkite --apply-to made.yml"},
    {"PatternLength", "its length is over",
     [] {
       return Files{{".whittle.yaml", "run_all: " + std::string(5000, 'a')}};
     }},
    {"PatternNesting", "nesting of its braces", [] {
       return Files{{".whittle.yaml", "run_all: a" + times(17, "{a,")}};
     }}};

class LimitsRefuse : public testing::TestWithParam<Refusal> {};

TEST_P(LimitsRefuse, WithTheCause) {
  const Sandbox repo(steps("- command: a"));
  repo.commit(GetParam().files());
  const Result result = capped(repo, std::string("--format ") + GetParam().format);
  EXPECT_EQ(result.status, 2) << result.err;
  EXPECT_TRUE(contains(result.err, GetParam().cause)) << result.err;
  EXPECT_LT(result.err.size(), 1000U);
}

INSTANTIATE_TEST_SUITE_P(, LimitsRefuse, testing::ValuesIn(kRefusals),
                         testing::PrintToStringParamName());

TEST(Limits, TheMostStepsAreTakenEvenInOneChain) {
  const Sandbox repo(steps(times(19'999, "- {key: k#, command: a, if_changed: b}\n- wait\n") +
                           "- {command: z, if_changed: a}"));
  repo.commit({{"a", ""}});
  EXPECT_EQ(running_in(capped(repo)).size(), 20'000U);
}

TEST(Limits, NoPatternBacktracks) {
  const std::string path = std::string(250, 'a');
  const Sandbox repo(
      Files{{kPipelineFile, "job_dirs: [jobs]\nrun_all_patterns: ['" + times(15, "(") + "a" +
                                times(15, "+)") + "+b', '(a|a|a?)*c']"},
            {"jobs/a.yaml", "steps: [{label: one, whittle: {watch: '" + times(100, "*a") +
                                "b'}}, {label: two, source_file_dependencies: " + path + "}]"}});
  repo.commit({{path, ""}});
  EXPECT_EQ(running_in(capped(repo)), Keys{"two"});
}

TEST(Limits, PatternsTimesPathsRunEverything) {
  const Sandbox repo(steps("- {key: a, command: a, if_changed: [" +
                           times(400, "'" + times(1000, "**a") + "#?', ") +
                           "]}\n- {key: b, command: b, if_changed: '**'}"));
  Files files;
  for (int i = 0; i < 50; ++i)
    files[times(15, std::string(200, 'a') + "/") + "x" + std::string(i, 'x')] = "";
  repo.commit(files);
  const Result result = capped(repo);
  EXPECT_EQ(running_in(result), (Keys{"a", "b"}));
  EXPECT_TRUE(contains(result.err, "the work is over")) << result.err;
}

TEST(Limits, AFewTreesThatHoldBillionsOfFilesRunEverything) {
  for (const char* leaf :
       {"printf '100644 blob %s\\tf.md\\n' $(git rev-parse HEAD:README.md)", "true"}) {
    const Sandbox repo(gpu_files());
    repo.must(std::string("t=$(") + leaf + R"( | git mktree)
      for i in $(seq 40); do t=$(printf '040000 tree %s\ta\n040000 tree %s\tb\n' $t $t | git mktree); done
      t=$( (git ls-tree HEAD; printf '040000 tree %s\tdocs\n' $t) | git mktree)
      git update-ref HEAD $(git commit-tree -p HEAD -m bomb $t))");
    const Result result = capped(repo);
    EXPECT_EQ(running_in(result), all_gpu_steps());
    EXPECT_TRUE(contains(result.err, "files is over the limit")) << result.err;
  }
}

TEST(Limits, AnOversizedSourceWidensToItsObject) {
  const Sandbox repo(gpu_files());
  gpu_evidence().publish(repo);
  for (const char* grow :
       {"truncate -s 1200M csrc/math.cu", "yes 'a;' | head -1300000 >> csrc/math.cu"}) {
    repo.must("git reset -q --hard " + repo.base + "; " + grow +
              "; git -c core.compression=1 commit -qam grow");
    const Result result = capped(repo);
    EXPECT_EQ(running_in(result), all_gpu_steps());
    EXPECT_TRUE(contains(parse_json(result.out).at("changes").at(0).value("widened", ""),
                         "over the limit"));
  }
}

TEST(Limits, ASourceThatMultipliesWidens) {
  const Sandbox repo(merged(gpu_files(), {{"m.py", ""}}));
  gpu_evidence().publish(repo);
  for (const auto& [path, text] : std::vector<std::pair<std::string, std::string>>{
           {"csrc/math.cu",
            "namespace a" + times(100'000, "::a") + " {" + times(100'000, "b;") + "}"},
           {"csrc/math.cu", "#define F(" + times(200'000, "p#,") + ") a" +
                                replace_all(times(200'000, "@q#"), "@", "##")},
           {"m.py", "from " + std::string(1 << 20, 'a') + " import a" + times(200'000, ",a")},
           {"m.py", "def f():\n global a" + times(200'000, ",a#")}}) {
    repo.must("git reset -q --hard " + repo.base);
    repo.commit({{path, text}});
    const Result result = capped(repo);
    EXPECT_EQ(running_in(result), all_gpu_steps());
    EXPECT_TRUE(contains(result.out, "the work is over")) << text.substr(0, 20);
  }
}

TEST(Limits, ADockerfileThatMultipliesMakesEveryFileAnInput) {
  for (const std::string& text :
       {"FROM a\n#" + std::string(2 << 20, 'a'), "FROM a\nENV A=aa\n" + times(64, "ENV A=$A$A\n"),
        "FROM a AS s\nENV A=" + std::string(500'000, 'a') + "\n" + times(20'000, "ENV B#=$A\n"),
        "FROM a AS s\n" + times(20'000, "COPY a# /w\n") + times(20'000, "FROM s\n"),
        "FROM a\n" + times(20'000, "COPY a# /w\n") + times(20'000, "RUN /w/b#\n")}) {
    const Sandbox repo(merged(gpu_files(), {{"docker/Dockerfile", text}}));
    repo.commit({{"golden/sum.txt", "7"}});
    const Result result = capped(repo);
    EXPECT_EQ(running_in(result), all_gpu_steps());
    EXPECT_TRUE(contains(result.err, "every file counts as its input")) << result.err;
  }
}

TEST(Limits, AnEmptyNameInTheConfigMatchesNothing) {
  const Sandbox repo(
      {{kPipelineFile, "- {key: a, command: make}"}, {".whittle.yaml", "event_variables: ['']"}});
  repo.must(
      "whittle record --step a --out ../r -- true; timeout 20 whittle collect --evidence "
      "../evidence ../r");
  repo.commit({{"README.md", ""}});
  EXPECT_EQ(running_in(capped(repo)), Keys{});
}

TEST(Limits, EvidenceThatUnpacksTooFarCountsAsNone) {
  const Sandbox repo(gpu_files());
  gpu_evidence().publish(repo);
  repo.edit("csrc/math.cu", "1.5f", "2.0f");
  const std::string file = repo.must("ls $PWD/../evidence/*.evidence");
  const std::string zeros(64 << 20, '\0');
  ByteWriter endless;
  endless.text(repo.base);
  endless.number(UINT64_MAX);
  const std::vector<std::tuple<std::string, std::string, const char*>> cases{
      {file, evidence::pack(evidence::Sections(9, {"facts", zeros})), "unpacked size is over"},
      {file, evidence::pack({{"recordings", endless.bytes() + zeros}}), "number of its items"},
      {repo.store + "/latest", gzip(zeros), "unpacked size is over"},
      {repo.store + "/latest", std::string(500'000, '[') + std::string(500'000, ']'), "nesting"}};
  for (const auto& [path, bytes, cause] : cases) {
    write_file_atomically(path, bytes);
    const Result result = capped(repo);
    EXPECT_EQ(running_in(result), all_gpu_steps());
    EXPECT_TRUE(contains(result.err, cause)) << result.err;
  }
}

}  // namespace
}  // namespace whittle::test
