// Programs that hand their work to a server.
#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

// The server is there before the job, and its cache is warm.
TEST(Clients, ABuildThroughSccacheNamesItsHeaders) {
  const Recorded repo({{"a", ""}, {"b", ""}},
                      {{"a.c", "#include \"used.h\"\nint main(void) { return N; }\n"},
                       {"used.h", "#define N 0\n"},
                       {"spare.txt", "1"}});
  repo.write({{"../job.sh",
               "export SCCACHE_DIR=$PWD/../cache; ip link set lo up; sleep 1.1\n"
               "sccache --start-server; trap 'sccache --stop-server' EXIT\n"
               "for way in true false; do SCCACHE_DIRECT=$way sccache cc -c a.c -o ../a.o; done\n"
               "rm ../a.o\n"
               "whittle record --step a --out ../r -- sccache cc -c a.c -o ../a.o\n"
               "sccache --show-stats | grep '^Cache hits  *1$'\n"}});
  repo.must("PATH=$PATH:/usr/sbin unshare -rn sh -e ../job.sh");
  repo.must("whittle record --step b --out ../r -- cat spare.txt");
  const std::string said = repo.must("whittle collect --evidence ../evidence ../r 2>&1");
  EXPECT_TRUE(said.starts_with("2 of 2")) << said;
  repo.must("grep -qa used.h ../r/*");
  EXPECT_TRUE(repo.runs_for({{"used.h", "#define N 1\n"}}).contains("a"));
  EXPECT_EQ(repo.runs_for({{"spare.txt", "2"}}), Keys{"b"});
}

TEST(Clients, TheAgentSpoilsARecordingOnlyByAddingSteps) {
  const Recorded repo(
      {{"talks", "../buildkite-agent annotate x; ../buildkite-agent meta-data get y"},
       {"uploads", "../buildkite-agent artifact upload 'a.txt;logs/*.txt'"},
       {"reads", "cat b.txt logs/c.txt"},
       {"adds", "../buildkite-agent pipeline upload"}},
      {{"a.txt", "1"}, {"b.txt", "1"}, {"logs/c.txt", "1"}});
  repo.must("echo 'int main() {}' | cc -static -xc - -o ../buildkite-agent");
  EXPECT_TRUE(repo.record_all().starts_with("3 of 4"));
  EXPECT_EQ(repo.runs_for({{"b.txt", "2"}}), (Keys{"adds", "reads"}));
  EXPECT_EQ(repo.runs_for({{"a.txt", "2"}}), (Keys{"adds", "uploads"}));
  EXPECT_EQ(repo.runs_for({{"logs/c.txt", std::nullopt}}), (Keys{"adds", "reads", "uploads"}));
}

}  // namespace
}  // namespace whittle::test
