// Which change a build is taken to be of.
#include <gtest/gtest.h>

#include "base/json.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

Files three_steps() {
  return {{kPipelineFile,
           "- {key: a, command: t, if_changed: a}\n- {key: b, command: t, if_changed: b}\n- {key: "
           "c, command: t, if_changed: c}"},
          {"a", "1"},
          {"b", "1"}};
}

TEST(MergeQueues, AnEntryAnswersForThoseAheadOfIt) {
  const Sandbox repo(three_steps());
  repo.must("git update-ref refs/remotes/origin/main HEAD");
  const std::string ahead = repo.commit({{"a", "2"}});
  const std::string head = repo.commit({{"b", "2"}});
  repo.write(
      {{"../event.json",
        Json{{"merge_group", {{"base_sha", ahead}, {"base_ref", "refs/heads/main"}}}}.dump()}});
  for (const std::string& environment :
       {"GITHUB_ACTIONS=true GITHUB_EVENT_NAME=merge_group GITHUB_EVENT_PATH=../event.json "
        "GITHUB_SHA=" +
            head,
        "BUILDKITE=true BUILDKITE_MERGE_QUEUE_BASE_BRANCH=main BUILDKITE_MERGE_QUEUE_BASE_COMMIT=" +
            ahead})
    EXPECT_EQ(repo.must(environment + " whittle generate --format keys"), R"(["a","b"])")
        << environment;
}

TEST(Run, CountsEditsOfTrackedFilesButNotUntrackedOnes) {
  const Sandbox repo(three_steps());
  repo.commit({{"b", "2"}});
  const auto runs = [&](const std::string& key) {
    return repo.must("whittle run --base " + repo.base + " --step " + key + " -- echo ran") ==
           "ran";
  };
  repo.write({{"c", "new"}});
  EXPECT_FALSE(runs("a"));
  repo.write({{"a", "2"}});
  EXPECT_TRUE(runs("a"));
  EXPECT_FALSE(runs("c"));
  repo.must("git add c");
  EXPECT_TRUE(runs("c"));
}

}  // namespace
}  // namespace whittle::test
