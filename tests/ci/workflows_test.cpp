// GitHub workflows, read as pipelines.
#include <gtest/gtest.h>

#include "base/json.h"
#include "base/path_set.h"
#include "ci/github/expression.h"
#include "ci/github/strategy.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

using ci::github::References;

constexpr const char* kCi = ".github/workflows/ci.yml";

std::string job_of(const std::string& id, const std::string& steps,
                   const std::string& keys = "runs-on: ubuntu-latest") {
  return "  " + id + ": {" + keys + ", steps: [{uses: actions/checkout@v6}, " + steps + "]}\n";
}

// The job `a` reads one file, and so does any other that is recorded.
class WorkflowProject : public Sandbox {
 public:
  explicit WorkflowProject(const std::string& jobs, const Files& more = {},
                           const std::string& on = "[pull_request]")
      : Sandbox(merged({{".whittle.yaml", std::string("pipeline: ") + kCi + "\n"},
                        {kCi, "on: " + on + "\njobs:\n" + job_of("a", "{run: cat src/?}") + jobs},
                        {"src/a", "1"},
                        {"lib/b", "1"},
                        {"lib/spare", "1"},
                        {"docs/x", "1"}},
                       more)) {}

  void record(const Strings& flags) const {
    must("whittle record --step a --out ../r -- cat src/a");
    for (const std::string& own : flags) must("whittle record " + own + " --out ../r -- cat lib/b");
    must("whittle collect --evidence ../evidence ../r");
  }

  std::string status(const std::string& key) const {
    for (const select::StepDecision& step : decide().steps) {
      if (step.key == key) return std::string(step.status.code());
    }
    return "no step";
  }
};

TEST(WorkflowPatterns, MeanWhatGitHubMeans) {
  const auto matches = [](const char* pattern, const char* path) {
    return PathPattern::github(pattern).matches(path);
  };
  EXPECT_TRUE(matches("*.jsx?", "a.js") && matches("*.jsx?", "a.jsx") &&
              !matches("*.jsx?", "a.jsy"));
  EXPECT_TRUE(matches("v[0-9]+.txt", "v12.txt") && !matches("v[0-9]+.txt", "v.txt"));
  EXPECT_TRUE(matches("**/README.md", "README.md") && matches("docs/**/*.md", "docs/a.md"));
  EXPECT_TRUE(matches("**.js", "a/b.js") && !matches("*.js", "a/b.js"));
  EXPECT_TRUE(matches("{a,b}", "{a,b}") && !matches("{a,b}", "a") && !matches("docs", "docs/a"));
}

TEST(WorkflowPatterns, TheLastThatMatchesDecides) {
  const WorkflowProject repo("", {}, "{pull_request: {paths: ['lib/**', '!lib/*', lib/b]}}");
  EXPECT_EQ(repo.runs_for({{"lib/b", "2"}}), Keys{"a"});
  EXPECT_EQ(repo.runs_for({{"lib/spare", "2"}}), Keys{});
  const WorkflowProject sparing("", {}, "{pull_request: {paths-ignore: ['lib/**', '!lib/b']}}");
  EXPECT_EQ(sparing.runs_for({{"lib/b", "2"}}), Keys{"a"});
  EXPECT_EQ(sparing.runs_for({{"lib/spare", "2"}}), Keys{});
}

TEST(WorkflowExpressions, GiveWhatTheTextDecidesAndNameTheRest) {
  const Json context{{"matrix", {{"py", 3.1}, {"os", "Linux"}}}, {"*", ci::github::unknown()}};
  References left;
  EXPECT_EQ(interpolate("${{ matrix.tox || format('py{0}', matrix['PY']) }} ${{ 'it''s }}' }} "
                        "${{ matrix.os == 'LINUX' && !contains(fromJSON('[1]'), '2') }} "
                        "${{ false && github.actor }}",
                        context, left),
            "py3.1 it's }} true false");
  EXPECT_EQ(left.contexts, Strings{});
  EXPECT_EQ(interpolate("${{ github.event.number }}${{ hashFiles('a/*') }}${{ ( }}", context, left),
            "${UNKNOWN}${UNKNOWN}${UNKNOWN}");
  EXPECT_EQ(left.contexts, (Strings{"github.event.number", "a malformed expression"}));
  EXPECT_EQ(left.files, Strings{"a/*"});
  EXPECT_EQ(holds(yaml::Node::string("vars.x && matrix.none"), context, left), false);
  EXPECT_EQ(holds(yaml::Node::string("vars.x && matrix.os"), context, left), std::nullopt);
}

TEST(WorkflowMatrix, ExpandsAsTheRunnerDoes) {
  const auto legs = ci::github::legs_of(R"({"a": [1, 2], "b": [{"os": "x", "v": 1}, {"os": "y"}],
      "exclude": [{"a": "2", "b": {"os": "X"}}],
      "include": [{"c": "all"}, {"a": 1, "c": "one"}, {"a": 3}, {"a": 3, "c": "own"}]})"_json);
  Strings names;
  for (const Json& leg : legs.value_or(std::vector<Json>()))
    names.push_back(ci::github::leg_name(leg));
  EXPECT_EQ(names, (Strings{"1, x, 1, one", "1, y, one", "2, y, all", "3", "3, own"}));
}

TEST(WorkflowJobs, EachLegNeedsItsOwnRecordingAndTheJobRunsForAny) {
  const WorkflowProject repo(
      job_of("b", "{run: x}", "runs-on: ubuntu-latest, strategy: {matrix: {v: [1, 2]}}"));
  repo.record({"--step b --job 1"});
  repo.commit({{"src/a", "2"}});
  EXPECT_EQ(repo.runs(), (Keys{"a", "b (2)"}));
  const Json job = parse_json(repo.generate("--format json").out)["steps"][1];
  EXPECT_EQ((Json{job["key"], job["run"], job["jobs"], job["legs"][0]["run"]}),
            R"(["b", true, 2, false])"_json);
  EXPECT_TRUE(contains(repo.generate("--format github").out, "skip=\"  \"\n"));
  repo.must("git reset -q --hard HEAD^");
  repo.record({"--step 'b (2)'"});
  repo.commit({{"src/a", "2"}});
  EXPECT_EQ(repo.generate("--format keys").out, "[\"a\"]\n");
  EXPECT_TRUE(contains(repo.generate("--format github").out, "skip=\" b \"\n"));
  EXPECT_TRUE(contains(repo.must("GITHUB_EVENT_NAME=push whittle generate --format github "
                                 "--evidence ../evidence --base HEAD^"),
                       "skip=\"  \"\n"));
}

TEST(WorkflowJobs, ARecordingCoversOnlyWhatItCouldSee) {
  const std::string hook = "{uses: acme/whittle@v2, with: {command: job}}, ";
  const std::string on_linux = "runs-on: ubuntu-latest";
  const std::vector<std::array<std::string, 3>> cases{
      {"whole", "{uses: actions/setup-python@v6}, {run: 'x ${{ runner.temp }} ${{ secrets.A }}'}",
       on_linux},
      {"whole", "{run: x}, {uses: a/publish@v1, if: \"github.event_name == 'push'\"}", on_linux},
      {"whole",
       "{uses: a/msvc@v1, if: \"runner.os == 'Windows'\"}, {run: x}, {uses: a/b@v1, if: failure()}",
       on_linux},
      {"whole", hook + "{parallel: [{run: x, id: a}, {run: y}]}, {wait: a}, {cancel: a}", on_linux},
      {"whole", hook + "{run: x, shell: 'bash -leo pipefail {0}'}, {uses: $/plain}", on_linux},
      {"whole", "{uses: actions/checkout@v6, with: {repository: a/b, path: b}}, {run: x}",
       on_linux},
      {"unseen-plugin", "{run: x}, {parallel: [{run: y}, {uses: a/lint@v1}]}", on_linux},
      {"unseen-plugin", "{uses: acme/setup-project@v1}, {run: x}", on_linux},
      {"unseen-plugin", "{uses: actions/setup-python@v6, with: {pip-install: .}}, {run: x}",
       on_linux},
      {"event-expression", "{parallel: [{run: 'x ${{ github.ref }}'}]}", on_linux},
      {"event-expression", "{uses: $/setup-env, with: {undeclared: x}}", on_linux},
      {"event-expression", "{uses: actions/setup-go@v6, env: {A: '${{ github.ref }}'}}, {run: x}",
       on_linux},
      {"event-expression",
       "{uses: actions/checkout@v6, with: {ref: '${{ github.base_ref }}'}}, {run: x}", on_linux},
      {"unseen-steps", "{run: x}, {uses: actions/checkout@v6, with: {path: copy}}", on_linux},
      {"unseen-steps", "{run: x}, {sequence: [{run: y}]}", on_linux},
      {"unseen-steps", "{uses: $/by-path}", on_linux},
      {"unseen-steps", "{run: x}, {uses: ./hooks}, {run: y}", on_linux},
      {"unseen-steps", hook + "{run: y, shell: 'bash -ie {0}'}", on_linux},
      {"unseen-steps", hook + "{parallel: [{run: y, env: {BASH_ENV: z}}]}", on_linux},
      {"unseen-plugin", "{run: x}, {uses: pre-commit/action@v3}", on_linux},
      {"other-system", "{run: x}", "runs-on: windows-latest"},
      {"other-system", "{run: x}", "runs-on: ubuntu-24.04-arm"},
      {"run-time-expression", "{run: x}", "runs-on: '${{ vars.RUNNER }}'"},
      {"run-time-expression", "{run: 'x ${{ steps.s.outputs.files }}'}", on_linux},
      {"run-time-expression", "{run: x}",
       on_linux + ", strategy: {matrix: '${{ fromJSON(vars.M) }}'}"},
      {"event-expression", "{run: x, if: \"github.event_name == 'pull_request'\"}", on_linux},
      {"event-expression", "{run: x, if: \"github.event_name == 'push'\"}, {run: y}", on_linux},
      {"event-expression", "{run: 'x $GITHUB_BASE_REF'}", on_linux},
      {"event-expression", "{run: 'x $GITHUB_REF_PROTECTED >> $GITHUB_ENV'}", on_linux},
      {"event-expression", "{run: x, continue-on-error: \"${{ github.ref == 'a' }}\"}", on_linux},
      {"event-expression", "{uses: ./setup-env, with: {undeclared: x}}", on_linux},
      {"event-expression", "{run: x}", on_linux + ", env: {FULL: '${{ inputs.full }}'}"},
      {"unseen-steps", "{run: x}, " + hook + "{run: y}", on_linux},
      {"unseen-steps", hook + "{run: y, shell: python}", on_linux}};
  std::string jobs;
  Strings flags;
  for (size_t i = 0; i < cases.size(); ++i) {
    jobs += job_of("j" + std::to_string(i), cases[i][1], cases[i][2]);
    flags.push_back("--step j" + std::to_string(i));
  }
  const WorkflowProject repo(
      jobs,
      {{"plain/action.yml", "runs: {using: composite, steps: [{run: x, shell: bash}]}"},
       {"by-path/action.yml", "runs: {using: composite, steps: [run: $GITHUB_ACTION_PATH/../x]}"},
       {"hooks/action.yml", "runs: {using: composite, steps: [" + hook + "]}"},
       {"setup-env/action.yml",
        "runs: {using: composite, steps: [{run: x, if: inputs.undeclared && github.ref}]}"}});
  repo.record(flags);
  repo.commit();
  for (size_t i = 0; i < cases.size(); ++i)
    EXPECT_EQ(repo.status("j" + std::to_string(i)), cases[i][0]) << cases[i][1] << cases[i][2];
  EXPECT_EQ(repo.runs_for({{"src/a", "2"}}).size(), 1 + cases.size() - 6);
}

TEST(WorkflowJobs, WhatASetUpActionReadsCounts) {
  const auto with = [](const std::string& id, const std::string& input) {
    return job_of(id, "{uses: actions/setup-python@v6, with: {cache-dependency-path: \"" + input +
                          "\"}}, {run: x}");
  };
  const WorkflowProject repo(
      with("b", "lib/spare") + with("c", "**/a") + with("d", "${{ github.workspace }}/src/a") +
      with("e", "${{ hashFiles('**/a') }}") + with("f", "${{ hashFiles(env.FILES) }}"));
  repo.record({"--step b", "--step c", "--step d", "--step e", "--step f"});
  EXPECT_TRUE(repo.runs_for({{"lib/spare", "2"}}).contains("b"));
  EXPECT_TRUE(repo.runs_for({{".python-version", "3.14"}}).contains("b"));
  EXPECT_EQ(repo.runs_for({{"src/a", "2"}}), (Keys{"a", "c", "d", "e", "f"}));
}

TEST(WorkflowJobs, PathsOfTheWorkspaceLeadIntoTheProjectsFolder) {
  const auto in_folder = [](const std::string& id, const std::string& step) {
    return "  " + id +
           ": {runs-on: ubuntu-latest, steps: [{uses: actions/checkout@v6, with: {path: in/p}}, "
           "{uses: acme/whittle@v2, with: {command: job, path: in/p}}, " +
           step + ", {run: x}]}\n";
  };
  const auto given = [](const std::string& input) {
    return "{uses: actions/setup-python@v6, with: {cache-dependency-path: \"" + input + "\"}}";
  };
  const WorkflowProject repo(
      in_folder("b", given("in/p/src/a")) +
          in_folder("c", given("${{ hashFiles('in/p/src/*') }}")) +
          in_folder("d", given("${{ github.workspace }}/in/p/src")) +
          in_folder("e", "{uses: ./in/p/plain}") + in_folder("foreign", "{uses: ./plain}") +
          in_folder("twice", "{uses: actions/checkout@v6, with: {sparse-checkout: lib}}"),
      {{"plain/action.yml", "runs: {using: composite, steps: [{run: x, shell: bash}]}"}});
  repo.record({"--step b", "--step c", "--step d", "--step e", "--step foreign", "--step twice"});
  EXPECT_EQ(repo.runs_for({{"src/a", "2"}}), (Keys{"a", "b", "c", "d", "foreign", "twice"}));
  EXPECT_TRUE(repo.runs_for({{"plain/helper", "1"}}).contains("e"));
}

TEST(WorkflowJobs, ASecondCheckoutMayNameTheProject) {
  const auto second = [](const std::string& id, const std::string& name) {
    return job_of(id, "{uses: actions/checkout@v6, with: {repository: '" + name +
                          "', path: copy}}, {run: x}");
  };
  const WorkflowProject repo(second("b", "acme/lib") + second("c", "acme/other") +
                             second("d", "${{ github.repository_owner }}/lib"));
  repo.must(
      "export GITHUB_REPOSITORY=Acme/Lib; whittle record --step a --out ../r -- cat src/a\n"
      "for s in b c d; do whittle record --step $s --out ../r -- cat lib/b; done\n"
      "whittle collect --evidence ../evidence ../r");
  repo.commit({{"src/a", "2"}});
  EXPECT_EQ(repo.must("GITHUB_REPOSITORY=Acme/Lib whittle generate --format keys --evidence "
                      "../evidence --base " +
                      repo.base),
            R"(["a","b","d"])");
}

TEST(WorkflowJobs, EachKnownActionReadsItsOwnFilesAndAListedOneTheRoots) {
  const auto uses = [](const std::string& id, const std::string& action) {
    return job_of(id, "{uses: " + action + "}, {run: x}");
  };
  const WorkflowProject repo(
      job_of("all", "{run: x}") + uses("python", "actions/setup-python@v6") +
          uses("bun", "oven-sh/setup-bun@v2") + uses("conda", "mamba-org/setup-micromamba@v2") +
          uses("listed", "acme/tool@v1") + uses("told", "Acme/Other@v1") +
          uses("local", "./.github/actions/login") +
          job_of("db", "{run: x}",
                 "runs-on: ubuntu-latest, services: {db: {volumes: ['${{ github.workspace "
                 "}}/lib/spare:/init']}}"),
      {{".whittle.yaml", std::string("pipeline: ") + kCi +
                             "\nsetup_only: [acme/tool, '*/.github/actions/login']\nactions: "
                             "{acme/other: {reads: src/a}}"},
       {".github/actions/login/action.yml", "runs: {using: node24, main: a.js}"},
       {".github/actions/login/a.js", "1"},
       {".bun-version", "1"},
       {"ci/pip.txt", "1"},
       {"notes.txt", "1"}});
  // A file that no job is known to use would run them all.
  repo.must(
      "whittle record --step all --out ../r -- cat .bun-version ci/pip.txt notes.txt lib/spare");
  repo.record({"--step python", "--step bun", "--step conda", "--step listed", "--step told",
               "--step local", "--step db"});
  EXPECT_EQ(repo.runs_for({{".bun-version", "2"}}), (Keys{"all", "bun", "listed", "local"}));
  EXPECT_EQ(repo.runs_for({{"ci/pip.txt", "2"}}), (Keys{"all", "conda"}));
  EXPECT_EQ(repo.runs_for({{"notes.txt", "2"}}), (Keys{"all", "conda"}));
  EXPECT_EQ(repo.runs_for({{"src/a", "2"}}), (Keys{"a", "told"}));
  EXPECT_EQ(repo.runs_for({{".github/actions/login/a.js", "2"}}), Keys{"local"});
  EXPECT_EQ(repo.runs_for({{"lib/spare", "2"}}), (Keys{"all", "db"}));
}

TEST(WorkflowJobs, AnInputUnderUnlessMatchesInAnyCase) {
  const WorkflowProject repo(
      job_of("b", "{uses: acme/tool@v1, with: {runBuild: true}}, {run: x}"),
      {{".whittle.yaml",
        std::string("pipeline: ") + kCi + "\nactions: {acme/tool: {unless: [runBuild]}}"}});
  repo.record({"--step b"});
  repo.commit({{"src/a", "2"}});
  EXPECT_EQ(repo.status("b"), "unseen-plugin");
}

TEST(WorkflowJobs, AnActionsNameDoesNotSayWhatItDoes) {
  const WorkflowProject repo(
      job_of("b", "{uses: acme/warm-cache@v1, with: {for: '${{ github.ref }}'}}, {run: x}") +
          job_of("c", "{uses: actions/cache@v5, with: {key: '${{ github.ref }}'}}, {run: x}"),
      {{".whittle.yaml", std::string("pipeline: ") + kCi + "\nsetup_only: acme/warm-cache"}});
  repo.record({"--step b", "--step c"});
  repo.commit();
  EXPECT_EQ(repo.status("b"), "event-expression");
  EXPECT_EQ(repo.status("c"), "whole");
}

TEST(WorkflowJobs, AJobWhoseResultsAnActionJudgesRunsAllItsTests) {
  for (const auto& [step, whole] : std::map<std::string, bool>{
           {"{uses: actions/upload-artifact@v7}", false},
           {"{uses: actions/upload-artifact@v7, with: {if-no-files-found: error}}", true},
           {"{uses: acme/report@v1}", true},
           {"{uses: coverallsapp/github-action@v2}", true}}) {
    const WorkflowProject repo(
        job_of("b", "{uses: acme/whittle@v2, with: {command: job}}, {run: x}, " + step),
        {{".whittle.yaml",
          std::string("pipeline: ") + kCi + "\ntests: true\nsetup_only: acme/report"}},
        "[push, pull_request]");
    EXPECT_EQ(
        contains(repo.must(std::string("whittle init --workflow ") + kCi), "b runs all its tests"),
        whole)
        << step;
  }
}

TEST(WorkflowJobs, ThoseThatReportCoverageRunTogether) {
  const std::string steps = "{run: x}, {uses: codecov/codecov-action@v5}";
  const WorkflowProject repo(job_of("b", steps) + job_of("c", steps));
  repo.must("whittle record --step c --out ../r -- cat lib/spare");
  repo.record({"--step b"});
  EXPECT_EQ(repo.runs_for({{"lib/b", "2"}}), (Keys{"b", "c"}));
  EXPECT_EQ(repo.runs_for({{"src/a", "2"}}), Keys{"a"});
}

TEST(WorkflowJobs, TheRestOfAJobIsNotTrustedIfAServerOutlivesItsBuild) {
  const auto mapped = [](const std::string& id, const std::string& keys) {
    return job_of(id,
                  "{uses: acme/whittle@v2, with: {command: job}}, {run: x" + keys +
                      "}, {uses: acme/whittle@v2, with: {command: map, build-dir: b}}, {run: y}");
  };
  const WorkflowProject repo(mapped("b", "") + mapped("c", ", background: true"));
  repo.record({"--step 'b / rest'", "--step 'c / rest'"});
  repo.commit();
  EXPECT_EQ(repo.status("b / rest"), "whole");
  EXPECT_EQ(repo.status("c / rest"), "unseen-steps");
}

TEST(WorkflowJobs, PathsDoNotHoldInAMergeQueue) {
  const WorkflowProject repo("", {}, "{pull_request: {paths-ignore: ['lib/**']}, merge_group: ~}");
  repo.commit({{"lib/b", "2"}});
  const std::string keys = " whittle generate --format keys --base HEAD^";
  EXPECT_EQ(repo.must("GITHUB_EVENT_NAME=pull_request" + keys), "[]");
  EXPECT_EQ(repo.must("GITHUB_EVENT_NAME=merge_group" + keys), R"(["a"])");
}

TEST(WorkflowJobs, OnlyADownloadThatCouldGetWhittlesArtifactsStopsThem) {
  const std::string download = "{uses: actions/download-artifact@v8";
  for (const auto& [step, crowded] : std::map<std::string, bool>{
           {download + "}", true},
           {download + ", with: {pattern: 'w*'}}", true},
           {download + ", with: {pattern: '!logs-*'}}", true},
           {download + ", if: \"github.ref == 'refs/heads/trunk'\"}", true},
           {"{parallel: [{uses: actions/upload-artifact/merge@v7, with: {name: all}}]}", true},
           {download + ", with: {name: a}}", false},
           {download + ", with: {pattern: 'wheel-${{ matrix.a }}*'}}", false},
           {download + ", with: {pattern: '!whittle-*'}}", false},
           {download + ", if: \"startsWith(github.ref, 'refs/tags/')\"}", false},
           {"{run: gh run download 1 --name a}", false}}) {
    const Result result = WorkflowProject(job_of("b", step)).generate("--format keys");
    EXPECT_EQ(contains(result.err, "whittle's artifacts"), crowded) << step << result.err;
  }
}

TEST(WorkflowJobs, AJobThatOnlyInstallsWhittleIsStillAJob) {
  const WorkflowProject repo(job_of(
      "b", "{uses: acme/whittle@v2, with: {command: install}}, {uses: actions/github-script@v8}"));
  EXPECT_EQ(repo.runs_for({{"src/a", "2"}}), (Keys{"a", "b"}));
}

TEST(WorkflowJobs, ADefinitionHoldsItsActionsAndTheWorkflowsThatItCalls) {
  const std::string called = ".github/workflows/called.yml";
  const WorkflowProject repo(
      job_of("b", "{uses: ./.github/actions/x}") + "  d: {uses: $/" + called +
          ", with: {os: x}}\n  c: {uses: ./" + called + ", with: {os: ubuntu-latest}}\n",
      {{".github/actions/x/action.yml", "runs: {using: composite, steps: [{run: x, shell: bash}]}"},
       {".github/actions/x/helper.sh", "1"},
       {".github/workflows/other.yml", "on: issues"},
       {called, "on: {workflow_call: {inputs: {os: {type: string}}}}\njobs:\n" +
                    job_of("in", "{run: one}", "runs-on: '${{ inputs.os }}'")}});
  repo.record({"--step b", "--step c", "--step d"});
  EXPECT_EQ(repo.runs_for({{".github/actions/x/helper.sh", "2"}}), Keys{"b"});
  EXPECT_EQ(repo.runs_for(called, "one", "two"), (Keys{"c", "d"}));
  EXPECT_EQ(repo.runs_for(kCi, "cat src", "tac src"), Keys{"a"});
  EXPECT_EQ(repo.runs_for(kCi, "jobs:", "env: {A: b}\njobs:"), (Keys{"a", "b", "c", "d"}));
  EXPECT_EQ(repo.runs_for({{".github/workflows/other.yml", "on: fork"}}), Keys{});
}

TEST(WorkflowJobs, OnlyAJobThatStartsMakesItsNeedsRun) {
  const std::string needs_a = "runs-on: ubuntu-latest, needs: a, if: ";
  const WorkflowProject repo(
      job_of("deploy", "{run: x}", needs_a + "\"startsWith(github.ref, 'refs/tags/')\""));
  repo.record({"--step a"});
  repo.commit({{"docs/x", "2"}});
  EXPECT_EQ(repo.runs(), Keys{"deploy"});
  EXPECT_EQ(repo.must("GITHUB_ACTIONS=true GITHUB_EVENT_NAME=push GITHUB_REF_NAME=release whittle "
                      "generate --format keys --evidence ../evidence --base HEAD^"),
            R"(["a","deploy"])");
  // It would count a skipped job as a failure.
  const WorkflowProject summary(job_of("all", "{run: x}", needs_a + "always()") +
                                job_of("whittle", "{uses: acme/whittle@v2}"));
  summary.record({"--step all"});
  EXPECT_EQ(summary.runs_for({{"docs/x", "2"}}), (Keys{"a", "all"}));
}

TEST(WorkflowJobs, TwoWorkflowsMayShareAnId) {
  const WorkflowProject repo(
      "", {{".github/workflows/b.yml", "on: push\njobs:\n" + job_of("a", "{run: x}")},
           {".whittle.yaml", std::string("pipeline: [.github/workflows/b.yml, ") + kCi + "]"}});
  EXPECT_EQ(repo.runs_for({{"src/a", "2"}}), (Keys{"b/a", "ci/a"}));
}

TEST(WorkflowJobs, MistakesAreNamedWithTheirLines) {
  for (const auto& [keys, message] : std::map<std::string, std::string>{
           {"needs: aa", "ci.yml:4: needs names no job 'aa'; did you mean 'a'?"},
           {"needs: b", "ci.yml:4: the job 'b' needs itself"},
           {"uses: ./.github/workflows/no.yml", "ci.yml:4: there is no workflow"},
           {"uses: ./.github/workflows/ci.yml", "without end"},
           {"if: \"!contains(needs.whittle.outputs.skip, ' a ')\"",
            "asks whittle about another job"}}) {
    const Result result = WorkflowProject("  b: {" + keys + "}\n").generate("--format keys");
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(contains(result.err, message)) << result.err;
  }
}

TEST(WorkflowJobs, ALegSkipsItsScriptsOnlyIfNothingWouldMissThem) {
  const std::string hook = "{uses: acme/whittle@v2, with: {command: job}}, ";
  for (const auto& [steps, status] : std::map<std::string, int>{
           {"{uses: actions/setup-python@v6}, {run: x, working-directory: lib}", 3},
           {"{parallel: [{run: x}, {run: 'y ${{ env.SET }}'}]}, {wait-all: ~}", 3},
           {"{run: x}, {run: y, timeout-minutes: '${{ fromJSON(env.LATE) }}'}", 0},
           {"{run: x}, {run: y, shell: 'bash -l {0}'}", 0},
           {"{run: x}, {parallel: [{uses: actions/cache/save@v5}]}", 0},
           {"{run: mkdir build}, {run: x, working-directory: build}", 0},
           {"{uses: astral-sh/setup-uv@v7}, {run: x}", 0},
           {"{run: x}, {uses: actions/upload-artifact@v7}", 0}}) {
    const WorkflowProject repo(job_of("b", hook + steps, "runs-on: ubuntu-latest, env: {SET: a}"));
    repo.record({"--step b"});
    repo.commit({{"src/a", "2"}});
    const Result result = repo.shell(
        "GITHUB_ACTIONS=true GITHUB_EVENT_NAME=pull_request GITHUB_JOB=b "
        "GITHUB_WORKFLOW_REF=o/r/.github/workflows/ci.yml@x whittle job --head $(git "
        "rev-parse HEAD) --evidence ../evidence --base HEAD^ --repo $PWD -- true");
    EXPECT_EQ(result.status, status) << steps << result.err;
  }
}

TEST(WorkflowJobs, ALegWithAStepThatTheHookCannotSkipSkipsNone) {
  const WorkflowProject repo(
      job_of("b",
             "{uses: acme/whittle@v2, with: {command: job}}, {run: x}, {run: y, shell: python}"),
      {}, "{pull_request: {paths-ignore: [src/a]}}");
  repo.commit({{"src/a", "2"}});
  ASSERT_FALSE(repo.runs().contains("b"));
  repo.must(
      "GITHUB_ACTIONS=true GITHUB_EVENT_NAME=pull_request GITHUB_JOB=b "
      "GITHUB_WORKFLOW_REF=o/r/.github/workflows/ci.yml@x whittle job --head $(git rev-parse HEAD) "
      "--base HEAD^ --repo $PWD -- true");
}

TEST(WorkflowJobs, CheckWarnsWherePathsWouldNotStartAJob) {
  const WorkflowProject repo(job_of("b", "{run: x}"), {}, "{pull_request: {paths: ['src/**']}}");
  repo.record({"--step b"});
  const Json findings =
      parse_json(repo.must("whittle check --evidence ../evidence --format json"))["findings"];
  EXPECT_EQ((Json{findings[0]["kind"], findings[0]["subject"], findings[0]["detail"]}),
            R"(["unstarted-job", "b", "lib/b"])"_json);
}

}  // namespace
}  // namespace whittle::test
