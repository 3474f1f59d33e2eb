#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

Files tracked() {
  return {{"d/a", "a"}, {"d/b", "b"}, {"d/c", "c"}, {"d/d", "d"}, {"d/e", "e"}, {"d/f", "f"}};
}

TEST(Git, BookkeepingIsNoRead) {
  const Recorded repo(
      {{"reader", "cat d/a"},
       {"version",
        "git describe --always --dirty; git rev-parse --short HEAD; git status -s\n"
        "git diff-index --quiet HEAD; git diff --exit-code; git rev-list --count HEAD\n"
        "git log -1 --format=%H-%ct; git show -s --format=%cI HEAD; git branch --show-current"},
       {"elsewhere", "git init -q ../r && cd ../r && git commit -qm m --allow-empty && git log"}},
      tracked());
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"d/a", "x"}}), Keys{"reader"});
}

TEST(Git, ShowReadsItsPathAndLsFilesReadsNames) {
  const Recorded repo({{"reader", "cat d/a d/b"},
                       {"show", "git show HEAD:d/a"},
                       {"tree", "git rev-parse HEAD:d"},
                       {"names", "git ls-files"}},
                      tracked());
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"d/a", "x"}}), (Keys{"reader", "show", "tree"}));
  EXPECT_EQ(repo.runs_for({{"d/b", "x"}}), (Keys{"reader", "tree"}));
  EXPECT_EQ(repo.runs_for({{"new/a.md", "x"}}), Keys{"names"});
}

TEST(Git, AnyOtherUseOfItsStoreRunsForEveryCommit) {
  const Commands readers{
      {"subjects", "git log -1 --format=%s"},
      {"ids", "git ls-files -s"},
      {"grep", "git grep --cached a"},
      {"check", "git diff-index --check --cached 4b825dc642cb6eb9a060e54bf8d69288fbee4904"},
      {"index", "git status; grep -qa d/a ./d/../.git/index"}};
  Commands commands = readers;
  commands.insert({{"idle", "true"}, {"later", "true"}});
  const Recorded repo(commands, tracked(), {{"later", "depends_on: subjects"}});
  repo.record_all();
  repo.commit({{"a.md", ""}});
  const select::Decision decision = repo.decide();
  for (const auto& [key, command] : readers)
    EXPECT_EQ(reason(decision, key), "history-read") << key;
  EXPECT_EQ(reason(decision, "later"), "history-read");
  EXPECT_EQ(reason(decision, "idle"), "not-touched");
}

TEST(Git, AJobThatAsksForTheBranchIsNotExcused) {
  const Commands commands{
      {"command", "[ $(git rev-parse --abbrev-ref HEAD) != topic ]"},
      {"script", "sh ci/asks.sh"},
      {"status", "git symbolic-ref -q HEAD || true"},
      {"file", "grep -q heads/ .git/HEAD"},
      {"make", "make -f ci/asks.mk"},
      {"vouched", "sh ci/asks.sh"},
      {"prints", "git branch --show-current; git status"},
      {"commit", "id=$(git rev-parse HEAD); dirt=$(git status --porcelain)"},
      {"stamp", "cmake -P ci/version.cmake"},
      {"library", "make -f ../outside.mk"},
      {"unasked", "cat ci/asks.sh"},
      {"elsewhere", "git init -q ../r; name=$(git -C ../r branch --show-current)"}};
  const std::string make = "B := $(shell git rev-parse --abbrev-ref HEAD)\nall: ; @true\n";
  const Recorded repo(
      commands,
      {{"ci/asks.sh", "git branch --show-current | grep -q topic || true\n"},
       {"ci/asks.mk", make},
       {"../outside.mk", "# Another project's.\n" + make},
       {"ci/version.cmake",
        "execute_process(COMMAND git rev-parse --abbrev-ref HEAD OUTPUT_VARIABLE name)\n"}},
      {{"vouched", "whittle: {same_on_main: true}"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"a.md", ""}}), (Keys{"command", "script", "status", "file", "make"}));
}

TEST(Git, ALinkedWorkTreeHasItsStoreElsewhere) {
  const Recorded repo({{"log", ""}}, tracked());
  repo.must(
      "git worktree add -q ../linked && cd ../linked && whittle record --step log --out "
      "../recordings -- git log");
  EXPECT_EQ(repo.records('Z'), Keys{"git log"});
}

TEST(Git, TheUserCanVouchForACommand) {
  const Recorded repo({{"log", "git log"}},
                      merged(tracked(), {{".whittle.yaml", "harmless: [git log]"}}));
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"a.md", ""}}), Keys{});
}

TEST(Git, AFolderGoesWithItsLastFile) {
  const Recorded repo({{"writer", "echo > out/deep/x; rm out/deep/x"},
                       {"owner", "chown -h $(id -u) d/a"},
                       {"idle", "true"}},
                      merged(tracked(), {{"out/deep/a.md", ""}, {"out/deep/b.md", ""}}));
  repo.record_all();
  EXPECT_EQ(repo.runs_for({{"out/deep/a.md", std::nullopt}}), Keys{});
  EXPECT_EQ(repo.runs_for({{"out/deep/a.md", std::nullopt}, {"out/deep/b.md", std::nullopt}}),
            Keys{"writer"});
  EXPECT_EQ(repo.runs_for({{"d/a", std::nullopt}}), Keys{"owner"});
}

}  // namespace
}  // namespace whittle::test
