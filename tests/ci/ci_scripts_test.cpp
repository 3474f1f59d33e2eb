#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

// `lint` declares every file, so only what the CI reads can run `test`.
Files with_linter(const Files& files) {
  return merged({{kPipelineFile,
                  "- {key: lint, command: l, if_changed: '**'}\n- {key: test, command: pytest "
                  "t/a.py, if_changed: own/**}"},
                 {"ci/env.sh", "1"},
                 {"ci/other.sh", "1"}},
                files);
}

bool runs_test(const Sandbox& repo, const std::string& path) {
  return repo.runs_for({{path, "# edited"}}).contains("test");
}

TEST(CiScripts, WhatAHookLeadsToCountsForEveryStep) {
  const Sandbox repo(
      with_linter({{".buildkite/hooks/pre-command",
                    "source \"$(dirname \"$0\")/../lib/first.sh\"\n# ci/other.sh"},
                   {".buildkite/lib/first.sh",
                    ". ci/env.sh; python3 ci/pick.py; for f in env.d/*.sh; do . $f; done"},
                   {"ci/pick.py", "from ci.helpers import x"},
                   {"env.d/a.sh", "cat pins.txt"}}));
  for (const char* path :
       {".buildkite/lib/first.sh", "ci/env.sh", "ci/helpers.py", "env.d/new.sh", "pins.txt"})
    EXPECT_TRUE(runs_test(repo, path)) << path;
  EXPECT_FALSE(runs_test(repo, "ci/other.sh"));
  repo.commit({{"ci/env.sh", std::nullopt}});
  EXPECT_EQ(reason(repo.decide(), "test"), "read-by-ci");
}

TEST(CiScripts, SoDoesWhatMakeAPluginOrComposeLeadsTo) {
  const Sandbox repo(
      {{kPipelineFile,
        "- {key: lint, command: l, if_changed: '**'}\n"
        "- {key: test, command: t, if_changed: own/**, plugins: [./ci/plugin, docker-compose#v5]}"},
       {".buildkite/hooks/pre-command", "make prepare; . tools/os-$(uname | tr A-Z a-z).sh"},
       {"Makefile", "prepare:\n\tsh tools/made.sh"},
       {"ci/plugin/hooks/pre-command", ". tools/plugged.sh"},
       {"docker-compose.yml",
        "services: {app: {entrypoint: /w/tools/entry.sh, volumes: [./tools/other.sh:/o]}}"}});
  for (const char* path :
       {"tools/os-linux.sh", "tools/made.sh", "tools/plugged.sh", "tools/entry.sh"})
    EXPECT_TRUE(runs_test(repo, path)) << path;
  EXPECT_FALSE(runs_test(repo, "tools/other.sh"));
}

TEST(CiScripts, NoRecordingCoversAFolderThatAHookNames) {
  const Recorded repo(
      {{"reader", "cat conf/a d/a"}, {"other", "true"}},
      {{".buildkite/hooks/pre-command", "cp -r conf /etc"}, {"conf/a", "a"}, {"d/a", "a"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"conf/a", "A"}}), (Keys{"reader", "other"}));
  EXPECT_EQ(repo.runs_for({{"d/a", "A"}}), Keys{"reader"});
}

TEST(CiScripts, TheWorkflowsThatRunTheJobsCountEvenIfIgnored) {
  const Sandbox repo(
      with_linter({{".whittle.yaml", "ignore: ['.github/**']"},
                   {".github/workflows/ci.yml", R"(on: {push: {paths: [ci/other.sh]}}
jobs:
  a: {uses: ./.github/workflows/inner.yml}
  b:
    steps:
      - uses: ./tools/setup
      - run: pytest t/a.py
      - run: whittle run --step test -- pytest t/b.py)"},
                   {".github/workflows/inner.yml", "jobs: {a: {steps: [{run: source ci/env.sh}]}}"},
                   {".github/workflows/stale.yml", "jobs: {}"},
                   {"tools/setup/action.yml", "runs: {steps: [{run: pip install -r pins.txt}]}"}}));
  for (const char* path : {".github/workflows/ci.yml", ".github/workflows/inner.yml", "ci/env.sh",
                           "tools/setup/main.js", "pins.txt", ".whittle/lib.sh"})
    EXPECT_TRUE(runs_test(repo, path)) << path;
  for (const char* path : {".github/workflows/stale.yml", "ci/other.sh", "t/b.py"})
    EXPECT_FALSE(runs_test(repo, path)) << path;
}

TEST(CiScripts, AnyOtherWorkflowCountsIfItCouldStartWhittle) {
  const std::string other = ".github/workflows/new.yml";
  EXPECT_TRUE(runs_test(Sandbox(with_linter({{"Makefile", "ci:\n\twhittle run"}})), other));
  EXPECT_TRUE(runs_test(Sandbox(with_linter({{"tools/ci.ts", "await $`whittle run`"}})), other));
  const Sandbox apart(with_linter({}));
  EXPECT_FALSE(runs_test(apart, other));
  EXPECT_TRUE(apart.runs_for({{other, "jobs: {a: {uses: acme/ci/.github/workflows/a.yml@v1}}"}})
                  .contains("test"));
}

TEST(CiScripts, WhatTheActionsOfAStageReadCountsForEveryStep) {
  const auto stage = [](const std::string& action) {
    return with_linter(
        {{".github/workflows/stage.yml",
          "jobs:\n  whittle: {steps: [uses: acme/unrelated@v1]}\n"
          "  job: {steps: [{parallel: [uses: $/tools/setup]}, {run: '${{ matrix.command }}'}]}"},
         {"tools/setup/action.yml", "runs: {using: composite, steps: [uses: " + action + "]}"}});
  };
  const Sandbox known(stage("actions/setup-python@v6"));
  EXPECT_TRUE(runs_test(known, ".python-version"));
  EXPECT_TRUE(runs_test(known, "tools/setup/helper"));
  EXPECT_FALSE(runs_test(known, "ci/other.sh"));
  EXPECT_TRUE(runs_test(Sandbox(stage("acme/setup-all@v1")), "ci/other.sh"));
}

TEST(CiScripts, ADockerfileOfAnyNameCountsIfAStepLeadsToIt) {
  const Files images{{"images/web", "# web\nFROM scratch\nCOPY conf/a /\n"},
                     {"images/idle", "FROM scratch\nCOPY conf/b /\n"},
                     {"make.sh", "docker build -f images/web ."}};
  for (const std::string build :
       {"command: docker build --file=images/web .", "command: sh make.sh",
        "plugins: [{acme/build: {dockerfile: images/web}}]"}) {
    const Sandbox repo(merged(
        images,
        {{kPipelineFile,
          "- {key: lint, command: l, if_changed: conf/**}\n- {key: test, if_changed: own/**, " +
              build + "}"}}));
    EXPECT_TRUE(runs_test(repo, "conf/a")) << build;
    EXPECT_FALSE(runs_test(repo, "conf/b")) << build;
  }
}

}  // namespace
}  // namespace whittle::test
