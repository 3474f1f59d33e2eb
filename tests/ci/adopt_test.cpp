// `init --workflow`.
#include <gtest/gtest.h>

#include "base/files.h"
#include "base/json.h"
#include "base/yaml/parse.h"
#include "support/actions.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

constexpr const char* kOwnFile = ".github/workflows/own.yml";
constexpr const char* kAdopt =
    "whittle init --action acme/whittle@v2 --workflow .github/workflows/own.yml";

constexpr const char* kOwnText = R"(on: [push, pull_request]  # when
jobs:
    build:
        runs-on: ubuntu-latest
        steps:
        - uses: actions/checkout@v6
          with:
            fetch-depth: 0
        # the build
        - run: make test
    unit:
        needs:
            - build  # first
        if: >-  # why
            github.actor != 'a: b'
        runs-on: ubuntu-latest
        steps:
            -
              uses: actions/checkout@v6
            - run: pytest
    mac:
        runs-on: macos-latest
        steps: [{uses: actions/checkout@v6}, {run: pytest}]
    flow:
        runs-on: ubuntu-latest
        steps: [{uses: actions/checkout@v6}, {run: pytest}]
    deploy:
        needs: unit
        environment: production
        runs-on: ubuntu-latest
        steps: [{uses: actions/checkout@v6}, {run: ./deploy}]

# the end
)";

std::string own_text(const Sandbox& repo) { return read_file(repo.root + "/" + kOwnFile); }

TEST(Adopt, OnlyAddsAndSaysWhatItLeftAlone) {
  const Sandbox repo(Files{{kOwnFile, kOwnText}});
  const std::string said = repo.must(kAdopt);
  for (const char* part :
       {"+    whittle-gate:", "mac is left alone: it does not run on Linux",
        "flow is left alone: an anchor or a one-line", "deploy is left alone: it deploys"})
    EXPECT_TRUE(contains(said, part)) << said;
  EXPECT_EQ(repo.must("git diff | grep '^-[^-]'"),
            "-        if: >-  # why\n-            github.actor != 'a: b'");
  EXPECT_EQ(repo.must("git status --porcelain | cut -c4-"),
            kOwnFile + std::string("\n.whittle.yaml"));
  const std::string text = own_text(repo);
  EXPECT_EQ(yaml::parse("", text)["jobs"]["unit"]["if"].text(),
            "${{ !cancelled() && needs.build.result == 'success' && "
            "!contains(needs.whittle.outputs.skip, ' unit ') && (github.actor != 'a: b') }}");
  EXPECT_TRUE(contains(text, "}}\"  # why\n") && text.ends_with("\n\n# the end\n")) << text;
  EXPECT_EQ(repo.shell("actionlint").out, "");
  EXPECT_TRUE(repo.must(kAdopt).starts_with("Nothing to change"));
  EXPECT_EQ(own_text(repo), text);
}

TEST(Adopt, KeepsLineEndsAndTheByteOrderMark) {
  const Sandbox plain(Files{{kOwnFile, kOwnText}});
  const Sandbox windows(Files{{kOwnFile, "\xEF\xBB\xBF" + replace_all(kOwnText, "\n", "\r\n")}});
  plain.must(kAdopt);
  windows.must(kAdopt);
  EXPECT_EQ(own_text(windows), "\xEF\xBB\xBF" + replace_all(own_text(plain), "\n", "\r\n"));
}

TEST(Adopt, TheSmallSizeAddsNoConditionAndGrowsIntoTheLarge) {
  const Sandbox repo(Files{{kOwnFile, kOwnText}});
  repo.must(kAdopt + std::string(" --in-job"));
  EXPECT_EQ(repo.must("git diff --numstat | cut -f1,2"), "10\t0");
  repo.must(kAdopt);
  EXPECT_EQ(repo.must("grep -c 'command: job' .github/workflows/own.yml"), "2");
  EXPECT_TRUE(yaml::parse("", own_text(repo))["jobs"]["whittle-gate"].present());
}

TEST(Adopt, ACalledWorkflowGetsTheActionAndItsCallersTellTheirJobsApart) {
  const std::string call = ":\n    uses: ./.github/workflows/called.yml\n    with: {gpu: ";
  const Sandbox repo(Files{
      {kOwnFile, "on: [push, pull_request]\njobs:\n  a" + call + "h100}\n  b" + call + "mi300}\n"},
      {".github/workflows/called.yml",
       "on: {workflow_call: {inputs: {gpu: {type: string}, quick: {type: boolean}}}}\njobs:\n  t:\n"
       "    runs-on: x\n    steps:\n    - uses: actions/checkout@v6\n    - run: pytest\n"}});
  repo.must(kAdopt);
  EXPECT_EQ(repo.must("grep -c 'toJSON(inputs)' .github/workflows/called.yml"), "1");
  const auto as = [&](const std::string& inputs) {
    return repo
        .shell("GITHUB_JOB=t GITHUB_WORKFLOW_REF=o/r/.github/workflows/own.yml@x WHITTLE_INPUTS='" +
               inputs + "' whittle job --head 1234567 -- true")
        .err;
  };
  EXPECT_TRUE(contains(as(R"({"gpu": "mi300", "quick": false})"), "running b:"));
  EXPECT_TRUE(contains(as(R"({"gpu": "other", "quick": false})"), "running in full"));
}

TEST(Adopt, PlainInitSuggestsItAndReplayNeedsNoCommit) {
  const Sandbox repo(Files{{kOwnFile, kOwnText}, {"a", "1"}});
  repo.commit({{"a", "2"}});
  EXPECT_TRUE(
      contains(repo.must("whittle init"), "whittle init --workflow .github/workflows/own.yml"));
  EXPECT_TRUE(contains(repo.must("whittle replay"), "1 job"));
  repo.must(kAdopt);
  EXPECT_TRUE(contains(repo.must("whittle replay"), "5 jobs"));
  EXPECT_TRUE(contains(repo.must("cat .whittle.yaml"), "pipeline: [.github/workflows/own.yml]\n"));
}

TEST(Adopt, WritesNothingIfAnyFileIsRefused) {
  const Sandbox repo(Files{{kOwnFile, kOwnText},
                           {".github/workflows/b.yml", "on: release\njobs: {x: {runs-on: y}}"}});
  const Result result = repo.shell(kAdopt + std::string(" --workflow .github/workflows/b.yml"));
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(contains(result.err, "b.yml:1: this workflow does not run on pull_request"))
      << result.err;
  EXPECT_EQ(repo.must("git status --porcelain"), "");
}

TEST(Adopt, SaysWhatALaterJobOrADownloadWouldMiss) {
  Sandbox repo(Files{{kOwnFile, kOwnText}});
  repo.must(kAdopt);
  repo.base = repo.commit();
  repo.edit(kOwnFile, "    mac:",
            "    late: {runs-on: x, steps: [uses: actions/download-artifact@v8]}\n    mac:");
  const std::string warning = "whittle-gate does not need the job 'late'";
  EXPECT_TRUE(contains(repo.generate("--format keys").err, warning));
  EXPECT_TRUE(contains(repo.must(kAdopt), "late would download whittle's artifacts too"));
  repo.commit();
  EXPECT_FALSE(contains(repo.generate("--format keys").err, warning));
}

TEST(Adopt, KeepsWhittlesArtifactsFromADownloadOfAll) {
  const std::string step = "        - uses: actions/download-artifact@v8\n";
  const Sandbox repo(Files{
      {kOwnFile, replace_all(kOwnText, "        # the build\n",
                             step + step + "          with:\n            path: dist\n" + step +
                                 "          with: {merge-multiple: true, path: 'a, b'}\n" + step +
                                 "          with:\n            pattern: '*'\n" + step +
                                 "          with: {name: one}\n")}});
  const std::string said = repo.must(kAdopt);
  EXPECT_FALSE(contains(said, "would download")) << said;
  const yaml::Node workflow = yaml::parse("", own_text(repo));
  const auto& steps = workflow["jobs"]["build"]["steps"].items();
  for (size_t i = 2; i < 7; ++i)
    EXPECT_EQ(steps.at(i)["with"]["pattern"].text(), i < 6 ? "!whittle-*" : "") << said;
  EXPECT_EQ(steps.at(4)["with"]["path"].text(), "a, b");
  EXPECT_EQ(repo.shell("actionlint").out, "");
}

TEST(Adopt, AdvisesToRequireTheGateOnlyWhereEveryPullRequestGetsIt) {
  const std::string optional = "Leave the check whittle-gate optional: ";
  for (const auto& [on, advice] : std::map<std::string, std::string>{
           {"{pull_request: ~, push: {paths: [a]}}", "Require the check whittle-gate."},
           {"{pull_request: {types: [opened, synchronize]}}", "Require the check whittle-gate."},
           {"{pull_request: {branches: [main]}}", "only on the branches that `branches`"},
           {"{pull_request: {branches-ignore: [a]}}",
            "only on the branches that `branches-ignore`"},
           {"{pull_request: {branches: [main], paths: [a]}}", optional + "`paths`"},
           {"{pull_request: {paths-ignore: [a]}}", optional + "`paths-ignore`"},
           {"{pull_request: {types: labeled}}", optional + "`types`"},
           {"[merge_group]", optional + "`on`"}}) {
    const Sandbox repo(Files{{kOwnFile, replace_all(kOwnText, "[push, pull_request]", on)}});
    const std::string said = repo.must(kAdopt);
    EXPECT_TRUE(contains(said, advice)) << said;
    EXPECT_NE(contains(said, "Require"), contains(said, optional)) << said;
  }
}

TEST(Adopt, ItsOwnJobsUseGitHubsRunnersOnlyIfTheProjectDoes) {
  const std::string own = replace_all(
      replace_all(kOwnText, "ubuntu-latest", "[self-hosted, linux-gpu]"), "macos-latest", "mac");
  const auto jobs_on_own_runners = [](const Files& files) {
    const Sandbox repo(files);
    repo.must(kAdopt);
    return repo.shell("git diff | grep -c '^+ *runs-on: .self-hosted, linux-gpu.$'").out;
  };
  EXPECT_EQ(jobs_on_own_runners({{kOwnFile, own}}), "3\n");
  EXPECT_EQ(
      jobs_on_own_runners(
          {{kOwnFile, own}, {".github/workflows/b.yml", "jobs: {a: {runs-on: ubuntu-24.04}}"}}),
      "0\n");
}

TEST(Adopt, FindsScriptsInAParallelGroupAndWaitsForNoCheckout) {
  const std::string text =
      replace_all(kOwnText, "- run: make test", "- parallel: [{run: make test}]");
  EXPECT_FALSE(contains(Sandbox(Files{{kOwnFile, text}}).must(kAdopt), "build is left alone"));
  const Sandbox repo(
      Files{{kOwnFile, replace_all(text, "          with:\n",
                                   "          background: true\n          with:\n")}});
  EXPECT_TRUE(
      contains(repo.must(kAdopt), "build is left alone: its checkout runs in the background"));
}

TEST(Adopt, TheGateForgivesOnlyThePlanner) {
  const Sandbox repo(Files{{kOwnFile, kOwnText}});
  repo.must(kAdopt);
  const std::string script =
      yaml::parse("", own_text(repo))["jobs"]["whittle-gate"]["steps"].items().at(0)["run"].text();
  const auto passes = [&](const std::string& plan, const std::string& others) {
    return run({"env", "PLAN=" + plan, "ALL=" + others + "," + plan, "bash", "-ec", script})
               .status == 0;
  };
  EXPECT_TRUE(passes("success", "skipped,success") && passes("failure", "success"));
  EXPECT_FALSE(passes("success", "failure") || passes("failure", "failure") ||
               passes("cancelled", "skipped"));
}

std::string plain_job(const std::string& id, const std::string& keys = "",
                      const std::string& steps = "      - run: pytest\n") {
  return "  " + id + ":\n" + keys +
         (contains(keys, "runs-on") ? "" : "    runs-on: ubuntu-latest\n") +
         "    steps:\n      - uses: actions/checkout@v6\n" + steps;
}

std::string errors_of_edit(const Sandbox& repo) {
  return ask_actions("check_edits.mjs", {{kOwnFile, {{"after", own_text(repo)}}}});
}

TEST(Adopt, APushToACopyOfAPullRequestIsAProposedChange) {
  const Sandbox repo(
      Files{{kOwnFile, "on: {push: {branches: [main, 'pull-request/[0-9]+']}}\njobs:\n" +
                           plain_job("unit", "    if: github.event_name == 'push'\n")}});
  EXPECT_TRUE(contains(repo.must(kAdopt), "unit can be skipped"));
  EXPECT_TRUE(contains(yaml::parse("", own_text(repo))["jobs"]["whittle-collect"]["if"].text(),
                       "!startsWith(github.ref, 'refs/heads/pull-request/')"));
  EXPECT_EQ(errors_of_edit(repo), "");
  const std::string push = "GITHUB_ACTIONS=true GITHUB_EVENT_NAME=push GITHUB_REF=refs/heads/";
  EXPECT_EQ(repo.shell(push + "pull-request/7 whittle proposed").status, 0);
  EXPECT_EQ(repo.shell(push + "main whittle proposed").status, 1);
}

TEST(Adopt, AJobThatAsksForSuccessIsSkippedOnlyIfThatIsAllItTakes) {
  for (const auto& [condition, skippable] :
       std::map<std::string, bool>{{"success()", true},
                                   {"github.actor != 'success()' && Success()", true},
                                   {"success() || github.actor == 'a'", false},
                                   {"${{ !success() }}", false},
                                   {"success() && !cancelled()", false}}) {
    const Sandbox repo(
        Files{{kOwnFile, "on: [push, pull_request]\njobs:\n" + plain_job("a") +
                             plain_job("b", "    needs: a\n    if: " + condition + "\n")}});
    repo.must(kAdopt);
    const std::string edited = yaml::parse("", own_text(repo))["jobs"]["b"]["if"].text();
    EXPECT_EQ(contains(edited, "outputs.skip"), skippable) << edited;
    EXPECT_EQ(contains(edited, "'success()'"), contains(condition, "'success()'")) << edited;
    EXPECT_FALSE(skippable && contains(lower(edited), " success()")) << edited;
  }
}

TEST(Adopt, ACheckoutMayNameTheProject) {
  for (const auto& [name, own] :
       std::map<std::string, bool>{{"${{ inputs.repository || github.repository }}", true},
                                   {"Acme/Lib", true},
                                   {"acme/other", false}}) {
    const Sandbox repo(Files{{kOwnFile, "on: [push, pull_request]\njobs:\n" +
                                            plain_job("a", "",
                                                      "        with:\n          repository: " +
                                                          name + "\n      - run: pytest\n")}});
    repo.must("git remote add origin git@example.invalid:acme/lib.git");
    EXPECT_EQ(contains(repo.must(kAdopt), "a can be skipped"), own) << name;
  }
}

TEST(Adopt, MainsWorkflowRecordsForTheJobsOfPullRequestsThatAreDefinedAlike) {
  const auto calling = [](const std::string& id, const std::string& pythons, const char* more) {
    return "  " + id + ":\n    uses: ./.github/workflows/called.yml\n    with: {pythons: '[" +
           pythons + "]', key: '${{ github.ref }}'" + more + "}\n";
  };
  Sandbox repo(Files{
      {kOwnFile, "on: pull_request\njobs:\n" + calling("unit", "12", "") +
                     calling("slow", "12", ", flags: --slow")},
      {".github/workflows/main.yml",
       "on: {push: {branches: [main]}}\njobs:\n" + calling("nightly", "11, 12", "")},
      {".github/workflows/called.yml",
       "on: {workflow_call: {inputs: {pythons: {type: string}, key: {type: string}, flags: {type: "
       "string}}}}\njobs:\n" +
           plain_job("t", "    strategy: {matrix: {python: '${{ fromJSON(inputs.pythons) }}'}}\n",
                     "      - {uses: actions/cache@v5, with: {path: c, key: '${{ inputs.key }}'}}\n"
                     "      - run: pytest ${{ matrix.python }} ${{ inputs.flags }}\n")},
      {"used.txt", "1"},
      {"spare.txt", "1"}});
  EXPECT_TRUE(contains(repo.must(kAdopt), "add --workflow .github/workflows/main.yml"));
  const std::string said =
      repo.must(kAdopt + std::string(" --workflow .github/workflows/main.yml"));
  EXPECT_TRUE(contains(said, "unit can be skipped") &&
              contains(said, "slow is not recorded: no job of main's workflow is defined alike"))
      << said;
  repo.base = repo.commit();
  for (const std::string python : {"11", "12"}) {
    repo.must(
        "GITHUB_JOB=t GITHUB_WORKFLOW_REF=o/r/.github/workflows/main.yml@x "
        R"(WHITTLE_INPUTS='{"pythons": "[11, 12]", "key": "main", "flags": ""}' WHITTLE_MATRIX='{"python": )" +
        python + "}' whittle job --head " + repo.base + " --record ../r -- cat " +
        (python == "12" ? "used.txt" : "spare.txt"));
  }
  repo.must("whittle record --step slow --out ../r -- cat spare.txt");
  repo.must("whittle collect --evidence ../evidence ../r");
  EXPECT_EQ(repo.runs_for({{"used.txt", "2"}}), Keys{"unit"});
  EXPECT_EQ(repo.runs_for({{"spare.txt", "2"}}), Keys{"slow"});
}

TEST(Adopt, AJobThatAnothersOutputsDirectIsRecordedOnlyForItsOwnKind) {
  const auto calling = [](const std::string& gpus) {
    return "jobs:\n  on-gpu:\n    strategy: {matrix: {gpu: [" + gpus +
           "]}}\n    uses: ./.github/workflows/called.yml\n    with: {gpu: '${{ matrix.gpu }}'}\n";
  };
  const Sandbox repo(Files{
      {kOwnFile, "on: pull_request\n" + calling("old, new")},
      {".github/workflows/main.yml",
       "on: {push: {branches: [main]}}\n" + calling("other, new, old")},
      {".github/workflows/called.yml",
       "on: {workflow_call: {inputs: {gpu: {type: string}}}}\njobs:\n" +
           plain_job("pick", "    outputs: {runner: '${{ steps.s.outputs.runner }}'}\n",
                     "      - {id: s, run: './pick ${{ inputs.gpu }}'}\n") +
           plain_job("t", "    needs: pick\n    runs-on: ${{ needs.pick.outputs.runner }}\n")}});
  const std::string said =
      repo.must(kAdopt + std::string(" --workflow .github/workflows/main.yml"));
  EXPECT_TRUE(contains(said, "in 2 legs, always starts, and can leave tests out: t needs it"))
      << said;
  for (const std::string gpu : {"other", "new", "old"}) {
    const std::string log =
        repo.shell(
                "GITHUB_JOB=t GITHUB_WORKFLOW_REF=o/r/.github/workflows/main.yml@x "
                R"(WHITTLE_INPUTS='{"gpu": ")" +
                gpu + "\"}' whittle job --head 1234567 -- true")
            .err;
    EXPECT_EQ(contains(log, "own/on-gpu"), gpu != "other") << log;
    EXPECT_TRUE(gpu == "other" || contains(log, "own/on-gpu (" + gpu + ") / t")) << log;
  }
}

TEST(Adopt, AWorkflowThatMainStartsRecordsForThePullRequestsThatCallIt) {
  const std::string adopt = kAdopt + std::string(" --workflow .github/workflows/main.yml");
  Sandbox repo(Files{
      {kOwnFile,
       "on: pull_request\njobs:\n  unit:\n    uses: ./.github/workflows/main.yml\n"
       "    with: {level: '1'}\n"},
      {".github/workflows/main.yml",
       "on: {push: {branches: [main]}, workflow_call: {inputs: {level: {type: string}}}}\njobs:\n" +
           plain_job("t", "", "      - run: pytest -m ${{ inputs.level || '3' }}\n")},
      {"used.txt", "1"},
      {"spare.txt", "1"}});
  EXPECT_TRUE(contains(repo.must(kAdopt), "add --workflow .github/workflows/main.yml"));
  EXPECT_TRUE(contains(repo.must(adopt),
                       "unit is recorded, but always runs in full: what it does depends on its"));
  const auto status_after_main = [&] {
    repo.base = repo.commit();
    repo.must(
        "rm -rf ../r; GITHUB_JOB=t GITHUB_WORKFLOW_REF=o/r/.github/workflows/main.yml@x "
        "WHITTLE_INPUTS={} whittle job --head " +
        repo.base + " --record ../r -- cat used.txt; whittle collect --evidence ../evidence ../r");
    repo.commit({{"used.txt", repo.base}});
    return std::string(repo.decide().steps.at(0).status.code());
  };
  EXPECT_EQ(status_after_main(), "event-expression");
  repo.must("echo 'jobs: {unit: {same_on_main: true}}' >> .whittle.yaml");
  EXPECT_EQ(status_after_main(), "whole");
}

TEST(Adopt, AWorkflowThatMainNeverRunsGetsAScheduleOnlyIfThatDoesNoMore) {
  const std::string by_hand = "\n  pull_request:\n  workflow_dispatch:";
  const std::string run = "      - run: pytest\n";
  const std::string unknown = run + "      - uses: acme/other@v1\n";
  const std::string off_pull = "github.event_name != 'pull_request'";
  for (const auto& [on, keys, steps, scheduled] :
       std::vector<std::tuple<std::string, std::string, std::string, bool>>{
           {" pull_request", "", run, true},
           {" [pull_request, merge_group]", "", run, true},
           {"\n  push: {branches: ['pull-request/*']}", "", run, true},
           {by_hand, "    if: " + off_pull + " || !github.event.pull_request.draft\n", run, true},
           {by_hand, "", unknown, true},
           {" pull_request", "", unknown, false},
           {" [push, pull_request]", "", run, false},
           {by_hand, "", unknown + "        with: {push: \"${{ " + off_pull + " }}\"}\n", false},
           {by_hand, "", run + "      - {run: publish, if: \"" + off_pull + "\"}\n", false},
           {by_hand, "", run + plain_job("b", "    if: github.ref_name == 'main'\n"), false},
           {by_hand, "", run + plain_job("b", "    environment: live\n"), false},
           {by_hand, "", run + "  b: {uses: acme/other/.github/workflows/w.yml@v1}\n", false}}) {
    const Sandbox repo(Files{{kOwnFile, "on:" + on + "\njobs:\n" + plain_job("a", keys, steps)}});
    const std::string said = repo.must(kAdopt);
    EXPECT_EQ(yaml::parse("", own_text(repo))["on"]["schedule"].present(), scheduled) << said;
    EXPECT_FALSE(scheduled && contains(said, "nothing runs it on main")) << said;
    EXPECT_EQ(errors_of_edit(repo), "");
    EXPECT_TRUE(repo.must(kAdopt).starts_with("Nothing to change"));
  }
}

TEST(Adopt, TheActionFollowsItsCheckoutsFolderAndCondition) {
  const auto adopted = [](const std::string& checkout, const std::string& command) {
    const Sandbox repo(
        Files{{kOwnFile, "on: [push, pull_request]\njobs:\n" +
                             plain_job("a", "", checkout + "      - run: pytest\n")}});
    const std::string said = repo.must(command);
    EXPECT_EQ(errors_of_edit(repo), "");
    return std::pair(said, yaml::parse("", own_text(repo))["jobs"]["a"]["steps"].items().at(1));
  };
  const std::string vendored = std::string("whittle init --workflow ") + kOwnFile;
  const auto [said, step] =
      adopted("        if: \"'a: b' != runner.name\"\n        with: {path: ./my lib/}\n", vendored);
  EXPECT_TRUE(contains(said, "a can be skipped")) << said;
  EXPECT_EQ(step["if"].text(), "'a: b' != runner.name");
  EXPECT_EQ(step["uses"].text(), "./my lib/.whittle/github/action");
  EXPECT_EQ(step["with"]["path"].text(), "my lib");

  const std::string computed = "        with: {path: '${{ github.event.repository.name }}'}\n";
  for (const auto& [checkout, command, verdict] : std::vector<std::array<std::string, 3>>{
           {computed, kAdopt, "a can be skipped"},
           {computed, vendored, "To mend that, pass --action"},
           {"        if: github.event_name == 'push'\n", kAdopt, "depends on github.event_name"},
           {"        if: env.A\n      - uses: actions/checkout@v6\n", kAdopt, "has a condition"},
           {"        with: {sparse-checkout: a}\n", kAdopt, "takes only a part"}})
    EXPECT_TRUE(contains(adopted(checkout, command).first, verdict)) << checkout;
}

TEST(Adopt, AJobThatOnlyPullRequestsStartIsNotSaidToBeRecorded) {
  const Sandbox repo(
      Files{{kOwnFile, "on: [push, pull_request]\njobs:\n" + plain_job("a") +
                           plain_job("b", "    if: github.event_name == 'pull_request'\n")}});
  const std::string said = repo.must(kAdopt);
  EXPECT_TRUE(contains(said, "1 of 2 will be recorded") &&
              contains(said, "b is not recorded: its `if` keeps it from running on main"))
      << said;
}

TEST(Adopt, CalledJobsOfOneIdAreToldTheirFiles) {
  Files files{{kOwnFile,
               "on: [push, pull_request]\njobs:\n  a: {uses: ./.github/workflows/a.yml}\n"
               "  b: {uses: ./.github/workflows/b.yml}\n"}};
  for (const std::string name : {"a", "b"})
    files[".github/workflows/" + name + ".yml"] = "on: workflow_call\njobs:\n" + plain_job("t");
  const Sandbox repo(files);
  EXPECT_TRUE(contains(repo.must(kAdopt), "2 of 2 will be recorded"));
  EXPECT_TRUE(
      contains(repo.shell("GITHUB_JOB=t GITHUB_WORKFLOW_REF=o/r/.github/workflows/own.yml@x "
                          "WHITTLE_FILE=b.yml whittle job --head 1234567 -- true")
                   .err,
               "running b:"));
}

TEST(Adopt, ASkippedLegTakesNoneOfTheProjectsMachines) {
  for (const auto& [more, idle] : std::map<std::string, std::string>{
           {"", R"(idle={"unit":[{"gpu":"b"}]})"},
           {"        exclude:\n          - gpu: c\n", R"(idle={"unit":[{"gpu":"b"}]})"},
           {"        include: [gpu: b]\n", ""}}) {
    Sandbox repo(Files{{kOwnFile, "on: [push, pull_request]\njobs:\n" +
                                      plain_job("unit",
                                                "    runs-on: ${{ matrix.gpu }}\n    strategy:\n"
                                                "      matrix:\n        gpu: [a, b]\n" +
                                                    more)},
                       {"a.txt", "1"}});
    repo.must(kAdopt);
    EXPECT_TRUE(contains(own_text(repo), "fromJSON(needs.whittle.outputs.idle || '{}').unit") &&
                contains(own_text(repo), "steps.whittle.outputs.idle"));
    EXPECT_EQ(errors_of_edit(repo), "");
    EXPECT_TRUE(repo.must(kAdopt).starts_with("Nothing to change"));
    repo.base = repo.commit();
    repo.must(
        "whittle record --step 'unit (a)' --out ../r -- cat a.txt; whittle record --step 'unit "
        "(b)' "
        "--out ../r -- true; whittle collect --evidence ../evidence ../r");
    repo.commit({{"a.txt", "2"}});
    EXPECT_EQ(
        repo.must("GITHUB_WORKFLOW_REF=o/r/.github/workflows/own.yml@x whittle generate --format "
                  "github --evidence ../evidence --base " +
                  repo.base + " | grep ^idle= || true"),
        idle);
  }
}

TEST(Adopt, SaysFirstWhatEachJobCanDoAndWhatWouldMendIt) {
  const Sandbox repo(Files{
      {".gitignore", "/.*.yaml\n"},
      {kOwnFile, "on: [push, pull_request]\njobs:\n" + plain_job("good") + plain_job("summed") +
                     plain_job("asks", "", "      - run: check ${{ github.ref }}\n") +
                     plain_job("after", "    needs: asks\n") +
                     "  sum: {needs: summed, runs-on: x, steps: [run: 'true']}\n"}});
  const std::string said = repo.must(kAdopt);
  EXPECT_TRUE(
      said.starts_with("Of the jobs and legs of a pull request, 4 of 5 will be recorded, 1 "
                       "can be skipped, and 2 can leave tests out."))
      << said;
  for (const char* line :
       {"good can be skipped, and can leave tests out.",
        "summed always starts, and can leave tests out: sum needs it",
        "asks is recorded, but always runs in full: what it does depends on github.ref.",
        "To mend that, set jobs: {asks: {same_on_main: true}}",
        "after is recorded, but always runs in full: it needs asks", "git add -f .whittle.yaml"})
    EXPECT_TRUE(contains(said, line)) << line << "\n" << said;
  EXPECT_FALSE(
      contains(repo.must("git add -f .whittle.yaml; " + std::string(kAdopt)), "git add -f"));
}

}  // namespace
}  // namespace whittle::test
