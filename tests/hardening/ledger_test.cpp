// `whittle savings` counts each build and each commit once, however the builds of main end.
#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

class Ledger : public testing::Test {
 protected:
  void SetUp() override {
    repo.record_all();
    for (int i = 0; i < 4; ++i) commits.push_back(repo.commit({{"data", std::to_string(i)}}));
  }

  std::string collect(size_t commit) const {
    return "whittle collect --evidence ../evidence --commit " + commits.at(commit) + " > /dev/null";
  }
  // The pull requests and the builds, over all the weeks.
  std::string counts() const {
    return repo.must(
        "whittle savings --evidence ../evidence | awk '/ pull requests? ran/ { changes += $2; "
        "sub(/.*; /, \"\"); builds += $1 } END { print changes, builds }'");
  }

  Recorded repo{{{"a", "cat data"}}, {{"data", "first"}}};
  Strings commits;
};

TEST_F(Ledger, CountsBuildsThatEndOutOfOrder) {
  for (const size_t commit : {2U, 0U, 1U, 3U}) repo.must(collect(commit));
  EXPECT_EQ(counts(), "4 5");
  repo.must("git checkout -q " + repo.base);
  EXPECT_EQ(counts(), "4 5");
}

TEST_F(Ledger, CountsNoCommitAgainAfterALateBuild) {
  for (const size_t commit : {1U, 0U, 2U, 3U}) repo.must(collect(commit));
  EXPECT_EQ(counts(), "4 5");
}

TEST_F(Ledger, CountsBuildsThatEndAtOnce) {
  repo.must(collect(3) + " & " + collect(2) + " & " + collect(1) + " & " + collect(0) + " & wait");
  EXPECT_EQ(counts(), "4 5");
}

TEST_F(Ledger, OutlastsADamagedFile) {
  repo.must(collect(0) + "; " + collect(1) + "; truncate -s -1 ../evidence/" + commits[1] + "*");
  EXPECT_EQ(counts(), "1 2");
  repo.must(collect(2));
  EXPECT_EQ(counts(), "1 3");
  const Result result =
      repo.shell("truncate -s 20 ../evidence/*.evidence; whittle savings --evidence ../evidence");
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(contains(result.err, "damaged")) << result.err;
}

}  // namespace
}  // namespace whittle::test
