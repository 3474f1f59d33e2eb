#include <gtest/gtest.h>

#include "base/json.h"
#include "select/results.h"
#include "support/python.h"

namespace whittle::test {
namespace {

static_assert(!std::is_default_constructible_v<select::Proof> &&
              !std::is_constructible_v<select::Proof, select::Proof::Ground, select::StepAndPath,
                                       select::PathMatch> &&
              !std::is_constructible_v<select::Skip, bool, bool>);

Files data() { return {{"d/a", "a"}, {"d/b", "b"}, {"d/c", "c"}, {"own/x", "x"}}; }

TEST(Proofs, AStepThatNoRuleSpokeOfRuns) {
  const select::StepResults results(1, 1);
  EXPECT_FALSE(results.skip(0));
  EXPECT_EQ(results.reasons(0).at(0).code, select::Code::Unproven);
  EXPECT_TRUE(select::StepResults(1, 0).skip(0));
}

TEST(Proofs, AnotherStepsRecordingExcusesNobody) {
  Recorded repo(
      {{"reader", "cat d/a"}, {"whole", "true"}, {"missing", ""}, {"failed", ""}, {"stale", ""}},
      data(),
      {{"whole", "if_changed: own/**"},
       {"missing", "if_changed: own/**"},
       {"failed", "if_changed: own/**"},
       {"stale", "if_changed: own/**"}});
  repo.record("reader", "cat d/a");
  repo.record("whole", "true");
  repo.record("failed", "false");
  repo.record("stale", "cat d/b");
  repo.collect();
  repo.base = repo.commit({{"d/b", "B"}});
  repo.commit({{"d/a", "A"}});
  const select::Decision decision = repo.decide();
  EXPECT_EQ(running(decision), (Keys{"reader", "missing", "failed", "stale"}));
  EXPECT_EQ(reason(decision, "missing"), "unknown-file");
  std::map<std::string, std::string> standings;
  for (const auto& step : decision.steps)
    standings[step.key] = std::string(step.status.kind()) + " " + std::string(step.status.code());
  EXPECT_EQ(standings, (Commands{{"reader", "whole whole"},
                                 {"whole", "whole whole"},
                                 {"missing", "missing no-recording"},
                                 {"failed", "partial job-failed"},
                                 {"stale", "stale not-fresh"}}));
}

TEST(Proofs, AConsumerNeedsItsProducersRecordingToo) {
  const Recorded repo(
      {{"reader", ""}, {"make", ""}, {"use", ""}}, data(),
      {{"make", "if_changed: own/**"}, {"use", "if_changed: own/**, depends_on: make"}});
  repo.record("reader", "cat d/a");
  repo.record("use", "true");
  repo.collect();
  EXPECT_EQ(repo.runs_for({{"d/a", "A"}}), (Keys{"reader", "make", "use"}));
}

TEST(Proofs, WhatAProducerWatchesReachesItsConsumers) {
  const Recorded repo({{"make", "true"}, {"use", "true"}, {"other", "cat d/b"}},
                      merged(data(), {{"a.md", "a"}}),
                      {{"make", "whittle: {watch: a.md}"}, {"use", "depends_on: make"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"a.md", "A"}}), (Keys{"make", "use"}));
}

using Producers = PythonTest;

TEST_F(Producers, AModuleThatOneReadsCountsForAConsumerThatDoesNotImportItsPackage) {
  const Recorded repo(
      {{"pack", "cat p/a.py p/b.py"},
       {"data", "true"},
       {"a", python + "-B -c 'import p.a'"},
       {"b", python + "-B -c 'import p.b'"}},
      {{"p/a.py", "print(1)\n"}, {"p/b.py", "print(2)\n"}},
      {{"data", "depends_on: pack"}, {"a", "depends_on: pack"}, {"b", "depends_on: pack"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for("p/a.py", "1", "3"), (Keys{"pack", "data", "a"}));
}

// The standing of a step that has these attributes, and a recording that passed.
std::string standing_with(const std::string& attributes, const std::string& config = "{}") {
  const Recorded repo(
      {}, {{kPipelineFile, "- {key: job, " + attributes + "}"}, {".whittle.yaml", config}});
  repo.record("job", "true");
  repo.collect();
  repo.commit({{"a.md", ""}});
  const select::StepDecision step = repo.decide().steps.at(0);
  EXPECT_EQ(step.run, !step.status.usable()) << attributes;
  return std::string(step.status.code());
}

TEST(RecordingStatus, OnlyListedPluginsLeaveARecordingWhole) {
  EXPECT_EQ(
      standing_with("command: t, plugins: ['docker#v5.0.0', "
                    "{'https://github.com/buildkite-plugins/cache-buildkite-plugin.git#v1': {}}]"),
      "whole");
  EXPECT_EQ(standing_with("command: t, plugins: ['acme/docker#v1']"), "unseen-plugin");
  EXPECT_EQ(standing_with("command: t, plugins: {./ci/suite: ~}"), "unseen-plugin");
  EXPECT_EQ(standing_with("command: t, plugins: ['acme/login#v1']", "setup_only: [acme/login]"),
            "whole");
}

TEST(RecordingStatus, FilesThatAListedPluginNamesCountAsRead) {
  const Recorded repo(
      {{"cached", "true"}, {"later", "true"}, {"reader", "cat d/a"}, {"other", "true"}}, data(),
      {{"cached", "plugins: [{cache#v1: {manifest: d/a}}]"}, {"later", "depends_on: cached"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"d/a", "A"}}), (Keys{"cached", "later", "reader"}));
}

TEST(RecordingStatus, ACommandThatCallsTheRecorderMustDoNothingElse) {
  const std::string record = "whittle record --step job --out r -- ";
  for (const std::string& whole : {record + "sh -c 'a; b' 2>&1", "A=1 " + record + "t"})
    EXPECT_EQ(standing_with("command: " + Json(whole).dump()), "whole") << whole;
  for (const std::string& part : {record + "a\nb", "a && " + record + "b", record + "a < in",
                                  record + "a $(b)", record + "a *.txt", "./wrap " + record + "a",
                                  std::string("a; whittle run --step job --record r -- b")})
    EXPECT_EQ(standing_with("command: " + Json(part).dump()), "unseen-commands") << part;
}

TEST(RecordingStatus, ARecordingSpeaksOnlyForItsOwnSystem) {
  EXPECT_EQ(standing_with("command: t, agents: {queue: linux-gpu, windows: false}"), "whole");
  for (const char* other :
       {"agents: {os: windows}", "agents: [queue=mac-mini]", "runs_on: [self-hosted, s390x]",
        "agents: {queue: '{{matrix}}'}, matrix: [macos-14]"})
    EXPECT_EQ(standing_with(std::string("command: t, ") + other), "other-system") << other;
}

TEST(RecordingStatus, RunDoesNotSkipByARecordingOfAnotherSystem) {
  const Recorded repo({{"a", "cat d/a"}, {"b", "true"}}, data());
  repo.record_all();
  repo.commit({{"d/a", "A"}});
  repo.generate("--save-decision ../here.json");
  repo.must("sed 's/\"linux-[a-z0-9_]*\"/\"linux-s390x\"/' ../here.json > ../there.json");
  EXPECT_EQ(repo.must("whittle run --step b --decision ../here.json -- echo ran"), "");
  EXPECT_EQ(repo.must("whittle run --step b --decision ../there.json -- echo ran"), "ran");
}

TEST(RecordingStatus, APassReplacesAFailureOnlyAsALaterAttempt) {
  const Recorded repo({{"a", ""}}, data());
  const auto usable_after = [&](const Strings& jobs) {
    for (const std::string& job : jobs)
      repo.shell(replace_all(job, "@", "whittle record --step a --out ../recordings --"));
    return repo.collect().starts_with("1 of 1");
  };
  EXPECT_FALSE(usable_after({"@ false", "@ true"}));
  EXPECT_TRUE(usable_after({"BUILDKITE_RETRY_COUNT=0 @ false", "BUILDKITE_RETRY_COUNT=1 @ true"}));
  EXPECT_TRUE(usable_after({"GITHUB_RUN_ATTEMPT=1 @ false", "GITHUB_RUN_ATTEMPT=2 @ true"}));
  EXPECT_FALSE(usable_after({"@ false", "@ false", "GITHUB_RUN_ATTEMPT=2 @ true"}));
  EXPECT_FALSE(usable_after({"@ true", "GITHUB_RUN_ATTEMPT=2 @ false"}));
}

}  // namespace
}  // namespace whittle::test
