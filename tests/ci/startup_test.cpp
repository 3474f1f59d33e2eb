// Which of Buildkite's steps whittle may wrap, and what the steps that it adds wait for.
#include <gtest/gtest.h>

#include "base/shell_words.h"
#include "base/yaml/parse.h"
#include "base/yaml/write.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

using yaml::Node;

class Startup : public testing::Test {
 protected:
  // What a job that has the plugin prints for `pipeline`.
  Node generated(const std::string& pipeline, const std::string& flags = "--record",
                 const std::string& env = "") const {
    repo.commit({{kPipelineFile, pipeline}});
    return yaml::parse(
        "out", repo.must(R"(BUILDKITE_PLUGINS='[{"./whittle-buildkite-plugin":null}]' )" + env +
                         " whittle generate --run-all " + flags))["steps"];
  }

  static Node keyed(const Node& steps, const std::string& key) {
    for (const Node& step : steps.items()) {
      if (step["key"].text() == key) return step;
      if (Node member = keyed(step["steps"], key); member.present()) return member;
    }
    return {};
  }

  bool is_wrapped(const std::string& attributes, const std::string& root = "") const {
    const std::string written = "{key: a, command: check.sh, " + attributes + "}";
    const Node step = keyed(generated(root + "\nsteps: [" + written + "]"), "a");
    const bool wrapped = contains(step["command"].text(), "whittle-record");
    if (!wrapped) {
      EXPECT_EQ(yaml::write(step), yaml::write(yaml::parse("", written)));
    }
    return wrapped;
  }

  Strings awaited(const std::string& pipeline) const {
    return keyed(generated(pipeline), "whittle-collect")["depends_on"].as_strings("");
  }

  Result run_in(const std::string& shell, const Node& step) const {
    return repo.shell(shell + " " + shell_quoted(replace_all(step["command"].text(), "$$", "$")));
  }

  Sandbox repo{{{"check.sh", "#!/bin/sh\n"}, {".gitignore", ".whittle-recordings"}}};
};

TEST_F(Startup, AStepThatMayLackFilesStaysAsItIs) {
  for (const std::string setting :
       {"checkout: {skip: true}", "checkout: {skip: '$X'}", "checkout: {sparse: {paths: src}}",
        "checkout: {flags: {clone: --sparse}}", "env: {BUILDKITE_SKIP_CHECKOUT: 'true'}",
        "env: {BUILDKITE_GIT_SPARSE_CHECKOUT_PATHS: src}", "env: {BUILDKITE_REPO: ''}",
        "env: {BUILDKITE_GIT_CLONE_FLAGS: -v --no-checkout}"}) {
    EXPECT_FALSE(is_wrapped(setting)) << setting;
    EXPECT_FALSE(is_wrapped("label: a", setting)) << setting;
  }
  EXPECT_FALSE(is_wrapped("plugins: [sparse-checkout#v1: {paths: [src]}]"));
  EXPECT_FALSE(is_wrapped("plugins: [acme/anything#v1]"));
  EXPECT_TRUE(is_wrapped("plugins: [acme/anything#v1], whittle: {map: build}"));
  EXPECT_TRUE(is_wrapped("checkout: {depth: 1, submodules: false}, plugins: [ecr#v2]"));
  EXPECT_TRUE(is_wrapped("checkout: {skip: false}", "checkout: {skip: true}"));
  repo.write({{".whittle.yaml", "setup_only: [kubernetes]"}});
  EXPECT_TRUE(is_wrapped("plugins: [kubernetes: {podSpec: {}}]"));
  EXPECT_FALSE(is_wrapped("plugins: [kubernetes: {checkout: {skip: true}}]"));
}

TEST_F(Startup, OnlyTextForAPlainShellIsWrapped) {
  for (const std::string plugin : {"docker#v5: {image: x, ", "docker-compose#v5: {run: x, "}) {
    const auto wraps = [&](const std::string& settings) {
      return is_wrapped("plugins: [" + plugin + settings + "}]");
    };
    for (const char* settings : {"entrypoint: /bin/bash", "entrypoint: ''", "shell: false",
                                 "shell: [python3, -c]", "shell: [bash, -lc]", "shell: [bash, -e]",
                                 "entrypoint: start, shell: [sh, -c]", "command: [a]"})
      EXPECT_FALSE(wraps(settings)) << plugin << settings;
    for (const char* settings : {"", "shell: [/bin/bash, -euo, pipefail, -c]",
                                 "entrypoint: '', shell: [sh, -c]", "entrypoint: sh, shell: [-c]"})
      EXPECT_TRUE(wraps(settings)) << plugin << settings;
  }
  EXPECT_FALSE(is_wrapped("env: {BUILDKITE_SHELL: pwsh -c}"));
  EXPECT_FALSE(is_wrapped("env: {BUILDKITE_PLUGIN_DOCKER_ENTRYPOINT: sh}"));
  EXPECT_TRUE(is_wrapped("label: a", "env: {BUILDKITE_SHELL: /bin/sh -e -c}"));
}

TEST_F(Startup, InAContainerACommandThatNamesAFileIsNoScript) {
  const Node steps = generated("[{key: a, command: check.sh, plugins: [docker#v5: {image: x}]}]");
  EXPECT_EQ(run_in("sh -ec", keyed(steps, "a")).status, 127);
}

TEST_F(Startup, ABatchKeepsItsStepsShellOrIsNotFormed) {
  const auto batch = [&](const std::string& command, const std::string& more) {
    return "[{key: a, command: '" + command + "', whittle: {batch: b}, " + more + "}]";
  };
  for (const char* flags : {"", "--record"}) {
    const Node piped = keyed(generated(batch("(exit 3) | cat", ""), flags), "b");
    EXPECT_EQ(run_in("bash -eo pipefail -c", piped).status, 3);
    EXPECT_EQ(run_in("bash -ec", piped).status, 0);
    const Node plain = keyed(generated(batch("test -z \"$$BASH\"", ""), flags), "b");
    EXPECT_EQ(run_in("dash -ec", plain).status, 0);
    for (const char* more :
         {"plugins: [docker#v5: {image: x, entrypoint: python3}]", "agents: {os: windows}"})
      EXPECT_EQ(keyed(generated(batch("t", more), flags), "a")["command"].text(), "t") << more;
  }
  const Node bare = keyed(generated(batch("t", "checkout: {skip: true}")), "b");
  EXPECT_TRUE(bare.present() && !bare["plugins"].present());
}

TEST_F(Startup, AddedStepsGetACheckoutAndAQueueThatHasAgents) {
  const std::string steps = "\nsteps: [{key: a, command: t, agents: {queue: gpu}}]";
  const auto collecting = [&](const std::string& root) {
    return keyed(generated(root + steps, "--record", "BUILDKITE_AGENT_META_DATA_QUEUE=small"),
                 "whittle-collect");
  };
  EXPECT_EQ(collecting("")["agents"]["queue"].text(), "small");
  EXPECT_FALSE(collecting("agents: {queue: large}")["agents"].present());
  EXPECT_EQ(collecting("checkout: {skip: true}")["checkout"]["skip"].text(), "false");
  EXPECT_EQ(
      collecting("env: {BUILDKITE_SKIP_CHECKOUT: 'true'}")["env"]["BUILDKITE_SKIP_CHECKOUT"].text(),
      "false");
  const Node paths =
      collecting("checkout: {sparse: {paths: src}}")["env"]["BUILDKITE_GIT_SPARSE_CHECKOUT_PATHS"];
  EXPECT_TRUE(paths.is_scalar() && paths.text().empty());
}

TEST_F(Startup, CollectingWaitsForAllThatNeedsNobodysAnswer) {
  EXPECT_EQ(awaited("[{group: g, key: g, steps: [{key: a, command: t}, {block: go, key: go}, "
                    "{key: held, command: t}, {key: b, command: t, depends_on: a}]}, "
                    "{group: h, key: h, steps: [{command: t}]}, "
                    "{key: later, command: t, depends_on: held}]"),
            (Strings{"a", "b", "h"}));
  EXPECT_EQ(awaited("[{input: ask, key: ask}, {key: a, command: t, skip: false}, "
                    "{key: held, command: t, depends_on: ask}]"),
            Strings{"a"});
  const std::string freed =
      "[{command: t}, block, {key: held, command: t}, "
      "{key: b, command: t, depends_on: []}]";
  EXPECT_EQ(awaited(freed), (Strings{"whittle-step-1", "b"}));
  EXPECT_EQ(generated(freed).items().back()["key"].text(), "whittle-collect");
  EXPECT_EQ(awaited("[{block: go, key: go, depends_on: []}, {key: c, command: t, depends_on: []}, "
                    "{key: a, command: t, depends_on: go, whittle: {batch: ab}}, "
                    "{key: b, command: t, depends_on: [], whittle: {batch: ab}}, "
                    "{key: held, command: t, depends_on: b}]"),
            Strings{"c"});
}

TEST_F(Startup, TheLastOfTwoEqualKeysWinsAsInTheAgent) {
  EXPECT_EQ(keyed(generated("[{key: a, command: x, command: y}]", ""), "a")["command"].text(), "y");
}

TEST(ApplyTo, WhatAnotherGeneratorWrapsAStepInCountsForThatStep) {
  const Sandbox repo(
      {{kPipelineFile,
        "[{key: a, command: t, if_changed: own/**}, {label: B, command: t, if_changed: own/**}, "
        "{key: c, command: t, if_changed: own/**}, {key: lint, command: l, if_changed: ci/**}]"},
       {"ci/launch.sh", ". $(dirname $0)/lib.sh"},
       {"ci/lib.sh", ""},
       {"ci/plugin/hooks/pre-command", ""},
       {"ci/other.sh", ""}});
  repo.write(
      {{"../theirs.yml",
        "[{key: a, command: sh ci/launch.sh t}, {group: g, steps: [{label: B, command: t, "
        "plugins: [./ci/plugin]}]}, {key: c, command: cd ci; t}, {key: lint, command: l}]"}});
  const auto running_for = [&](const Files& change) {
    repo.must("git reset -q --hard " + repo.base);
    repo.commit(change);
    return repo.must(
        "whittle generate --base " + repo.base +
        " --apply-to - --save-decision ../d.json < ../theirs.yml > ../out.yml; jq -r "
        "'[.steps[] | select(.run).key] | join(\" \")' ../d.json; grep -c skip: ../out.yml");
  };
  EXPECT_EQ(running_for({{"ci/lib.sh", "exit 1"}}), "a lint\n2");
  EXPECT_EQ(running_for({{"ci/launch.sh", std::nullopt}}), "a lint\n2");
  EXPECT_EQ(running_for({{"ci/plugin/hooks/pre-command", "exit 1"}}), "b lint\n2");
  EXPECT_EQ(running_for({{"ci/other.sh", "exit 1"}}), "lint\n3");
}

TEST(ApplyTo, AnEditOfTheGeneratorRunsTheStepsThatItWrote) {
  const Sandbox repo({{kPipelineFile, "[{key: a, command: t, if_changed: src/**}]"},
                      {".whittle.yaml", "ignore: [ci, src]\n"},
                      {"ci/start.sh", "python3 ci/generate.py | whittle generate --apply-to -\n"},
                      {"ci/generate.py", "import queues\n"},
                      {"ci/queues.py", ""},
                      {"ci/other.py", ""},
                      {"../theirs.yml", "[{key: a, command: t}]"}});
  const auto skips = [&](const std::string& path) {
    repo.must("git reset -q --hard " + repo.base);
    repo.commit({{path, "A = 1\n"}});
    return contains(repo.must("BUILDKITE_COMMAND='sh ci/start.sh' whittle generate --base " +
                              repo.base + " --apply-to - < ../theirs.yml"),
                    "skip:");
  };
  EXPECT_FALSE(skips("ci/generate.py"));
  EXPECT_FALSE(skips("ci/queues.py"));
  EXPECT_TRUE(skips("ci/other.py"));
}

}  // namespace
}  // namespace whittle::test
