#include <gtest/gtest.h>

#include "base/shell_words.h"
#include "base/yaml/parse.h"
#include "support/recorded.h"

namespace whittle::test {
namespace {

class Collect : public testing::Test {
 protected:
  Keys runs_from(const std::string& flags) const {
    const std::string keys =
        repo.must("whittle generate --format keys --base " + repo.base + " " + flags);
    const auto names = split(keys, "[],\"");
    return {names.begin(), names.end()};
  }

  Recorded repo{{{"a", "cat $(cat which)"}, {"b", "cat b"}},
                {{"which", "a"}, {"a", "a"}, {"b", "b"}, {"c", "c"}}};
};

TEST_F(Collect, EveryShardMustPassAndTheLastAttemptCounts) {
  repo.record("a", "cat c; false", "--shard 0/2");
  repo.record("a", "true", "--shard 0/2 --attempt 2");
  repo.record("a", "cat a", "--shard 1/2");
  repo.record("b", "true", "--shard 0/2");
  repo.record("b", "true", "--shard 0/2 --job again");
  EXPECT_TRUE(contains(repo.collect(), "unusable: only 1 of its 2 jobs left a recording"));
  EXPECT_EQ(repo.runs_for({{"README.md", "x"}}), Keys{"b"});
  EXPECT_EQ(repo.runs_for({{"c", "x"}}), (Keys{"a", "b"}));
}

TEST_F(Collect, TornAndForeignRecordingsAreSetAside) {
  repo.record("a", "cat a");
  repo.must("truncate -s -9 ../recordings/*; echo junk > ../recordings/x.recording");
  repo.record("a", "true");
  repo.record("b", "cat b", "--commit " + std::string(40, 'f'));
  repo.record("gone", "true");
  const std::string summary = repo.collect();
  for (const char* part : {"cut short or damaged", "not a recording", "at another commit, ffff",
                           "no step 'gone'", "0 of 1 recording usable"})
    EXPECT_TRUE(contains(summary, part)) << summary;
}

TEST_F(Collect, FreshRecordingsAreCarriedAndStaleOnesOnlyAdd) {
  repo.record_all();
  repo.base = repo.commit({{"which", "c"}});
  const std::string summary = repo.collect();
  EXPECT_TRUE(contains(summary, "not fresh: which changed") &&
              contains(summary, "usable, carried forward"))
      << summary;
  EXPECT_EQ(repo.runs_for({{"b", "x"}}), (Keys{"a", "b"}));
  repo.record("a", "cat $(cat which)");
  repo.collect();
  EXPECT_EQ(repo.runs_for({{"b", "x"}}), Keys{"b"});
  EXPECT_EQ(repo.runs_for({{"c", "x"}}), Keys{"a"});
}

TEST_F(Collect, PipelineFromStdinIsComparedWithWhatWasCollected) {
  repo.record_all();
  repo.commit({{"README.md", "x"}});
  repo.must("sed 's/key: b,/& parallelism: 2,/' .buildkite/pipeline.yml > ../new.yml");
  EXPECT_EQ(runs_from("--evidence ../evidence --pipeline - < ../new.yml"), Keys{"b"});
}

TEST_F(Collect, OnlyATrustedBranchPublishes) {
  repo.record("a", "true");
  const auto status = [&](const std::string& variables) {
    return repo.shell(variables + " whittle collect ../recordings").status;
  };
  const std::string buildkite = "BUILDKITE=true BUILDKITE_PIPELINE_DEFAULT_BRANCH=main ";
  EXPECT_EQ(status(buildkite + "BUILDKITE_BRANCH=main BUILDKITE_PULL_REQUEST=4"), 2);
  EXPECT_EQ(status(buildkite + "BUILDKITE_BRANCH=topic"), 2);
  EXPECT_EQ(
      status("GITHUB_ACTIONS=true GITHUB_EVENT_NAME=pull_request_target GITHUB_REF_NAME=main"), 2);
  EXPECT_EQ(repo.must("git for-each-ref refs/whittle"), "");
  EXPECT_EQ(status(buildkite + "BUILDKITE_BRANCH=main"), 0);
}

TEST_F(Collect, RacingPublishersLoseNothing) {
  for (const std::string store : {"../evidence", "git:refs/whittle/evidence"}) {
    repo.must(
        "for v in 1 2 3 4 5 6; do whittle-record --step a --variant $v --out ../r$v -- true; done;"
        "for v in 1 2 3 4 5 6; do whittle collect --evidence " +
        store + " ../r$v & done; wait");
    EXPECT_TRUE(repo.must("whittle collect --evidence " + store).starts_with("6 of 6")) << store;
  }
}

TEST_F(Collect, AKillAtAnyWriteLeavesTheOldEvidenceReadable) {
  repo.write({{"../kill.c",
               "#include <signal.h>\n#include <stdlib.h>\nint fsync(int fd) { static int n; if "
               "(++n == atoi(getenv(\"AT\"))) raise(SIGKILL); return 0; }"}});
  repo.must("cc -shared -fPIC ../kill.c -o ../kill.so");
  repo.record("a", "cat a");
  repo.record("b", "cat b");
  repo.commit({{"b", "x"}});
  for (const std::string store : {"../evidence", "git:refs/whittle/evidence"}) {
    repo.must("whittle collect --evidence " + store + " ../recordings");
    int at = 1;
    while (repo.shell("AT=" + std::to_string(at) +
                      " LD_PRELOAD=../kill.so whittle collect --commit HEAD --evidence " + store)
               .status == 128 + 9) {
      EXPECT_EQ(runs_from("--evidence " + store), Keys{"b"}) << store << at;
      repo.must("rm -f .git/refs/whittle/evidence.lock");
      ++at;
    }
    EXPECT_GT(at, 2) << store;
  }
}

TEST_F(Collect, GitStoreIsTheDefaultAndNeverReplacesABranch) {
  repo.record("a", "cat a");
  repo.record("b", "cat b");
  EXPECT_EQ(repo.shell("whittle collect --evidence git:refs/heads/main ../recordings").status, 1);
  repo.must("whittle collect ../recordings && git fsck");
  repo.commit({{"b", "x"}});
  EXPECT_EQ(runs_from(""), Keys{"b"});
}

TEST_F(Collect, HttpStoreIsReadAndCached) {
  repo.record_all();
  repo.commit({{"b", "x"}});
  repo.write({{"../serve.py", R"(import functools, http.server, subprocess, sys, threading
server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=".."))
threading.Thread(target=server.serve_forever, daemon=True).start()
subprocess.run(sys.argv[2:] + [f"--evidence=http://user:secret@127.0.0.1:{server.server_port}/{sys.argv[1]}"])
)"}});
  const auto through = [&](const std::string& folder) {
    return repo.shell("no_proxy=127.0.0.1 XDG_CACHE_HOME=../cache python3 ../serve.py " + folder +
                      " whittle generate --format keys --base " + repo.base);
  };
  EXPECT_EQ(through("evidence").out, "[\"b\"]\n");
  repo.must("rm ../evidence/*.evidence");
  EXPECT_EQ(through("evidence").out, "[\"b\"]\n");
  const Result missing = through("nowhere");
  EXPECT_EQ(missing.out, "[\"a\",\"b\"]\n");
  EXPECT_TRUE(contains(missing.err, "without evidence") && !contains(missing.err, "secret"));
}

// A stand-in for the agent runs the generated commands in order.
TEST(RecordFlag, GeneratedPipelineRecordsCollectsAndPushes) {
  Sandbox repo({{kPipelineFile,
                 "- key: a\n  commands: ['f=a; cat $$f', \"echo \\\"it's (quoted\\\" > "
                 "../out\"]\n- {key: b, command: cat b}\n"},
                {"a", "a"},
                {"b", "b"}});
  repo.must(
      "git clone -q --bare . ../origin && git remote add origin ../origin && mkdir ../bin && ln -s "
      "/bin/true ../bin/buildkite-agent");
  const yaml::Node pipeline = yaml::parse("out", repo.generate("--record").out);
  for (const yaml::Node& step : pipeline["steps"].items()) {
    repo.must("PATH=$PATH:../bin bash -ec " +
              shell_quoted(replace_all(step["command"].text(), "$$", "$")));
  }
  EXPECT_EQ(repo.must("cat ../out"), "it's (quoted");
  repo.must(
      "rm -r .whittle-recordings; git update-ref -d refs/whittle/evidence; git fetch -q origin "
      "'refs/whittle/*:refs/whittle/*'");
  EXPECT_EQ(repo.runs_for({{"b", "x"}}), Keys{"b"});
}

}  // namespace
}  // namespace whittle::test
