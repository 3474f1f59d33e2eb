#include <gtest/gtest.h>

#include "git/history.h"
#include "git/lines.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

// A topic branch that edits a kernel, while main moves on with a change that would run everything.
class Clones : public testing::Test {
 protected:
  void SetUp() override {
    repo.commit();
    repo.base = repo.commit();
    gpu_evidence().publish(repo);
    repo.must("git config uploadpack.allowFilter true && git checkout -q -b topic");
    repo.edit("csrc/math.cu", "1.5f", "2.0f");
    repo.must("git checkout -q main");
    repo.commit({{"versions.cfg", "2\n"}});
  }

  Keys runs_in(const std::string& flags, const std::string& then = "true",
               const std::string& base = "origin/main") {
    repo.must("git clone -q -b topic " + flags + " file://$PWD ../clone && cd ../clone && " + then);
    repo.root = repo.scratch + "/clone";
    repo.base = base;
    return repo.runs();
  }

  Sandbox repo{gpu_files()};
  const Keys narrow{"image", "add"};
};

TEST_F(Clones, Full) { EXPECT_EQ(runs_in(""), narrow); }
TEST_F(Clones, Bare) { EXPECT_EQ(runs_in("--bare", "true", "main"), narrow); }
TEST_F(Clones, Shallow) { EXPECT_EQ(runs_in("--depth 2 --no-single-branch"), narrow); }
TEST_F(Clones, Sparse) {
  EXPECT_EQ(runs_in("", "git sparse-checkout set --sparse-index golden"), narrow);
}

TEST_F(Clones, TooShallowRunsEverythingAndSaysHowToMendIt) {
  EXPECT_EQ(runs_in("--depth 1 --no-single-branch"), all_gpu_steps());
  EXPECT_TRUE(contains(repo.decide().warnings.at(0), "--unshallow"));
}

TEST_F(Clones, BloblessWidensWhatItCannotRead) {
  EXPECT_EQ(runs_in("--filter=blob:none"), all_gpu_steps());
  const select::Decision decision = repo.decide();
  EXPECT_FALSE(decision.run_all);
  EXPECT_TRUE(contains(decision.changes.at(0).widened, "lacks"));
}

TEST_F(Clones, SparseBloblessStillFindsTheDiff) {
  runs_in("--filter=blob:none --sparse",
          "git sparse-checkout set .buildkite docker golden && git config extensions.partialclone "
          "origin");
  EXPECT_EQ(repo.decide().changes.at(0).path, "csrc/math.cu");
}

TEST_F(Clones, TreelessRunsEverything) {
  EXPECT_EQ(runs_in("--filter=tree:0"), all_gpu_steps());
  EXPECT_EQ(reason(repo.decide(), "sum"), "untrusted-diff");
}

TEST_F(Clones, LinkedWorktree) {
  repo.must("git worktree add -q ../linked topic");
  repo.root = repo.scratch + "/linked";
  repo.base = "main";
  EXPECT_EQ(repo.runs(), narrow);
}

TEST_F(Clones, UnreadableRepositoryRunsThePipelineOnDisk) {
  repo.must("rm -rf .git && git init -q --object-format=sha256");
  EXPECT_EQ(repo.runs(), all_gpu_steps());
}

TEST(Diff, ListsEveryKindOfChange) {
  const Sandbox repo(
      {{"moved", "1"}, {"mode", "2"}, {"becomes_folder", "3"}, {"binary", std::string("\0a", 2)}});
  repo.must("git mv moved renamed && chmod +x mode && rm becomes_folder && ln -s mode link");
  repo.write({{"becomes_folder/a", "4"}, {"binary", std::string("\0b", 2)}, {"caf\xE9", "5"}});
  const std::string head = repo.must("git add -A && git update-index --add --cacheinfo 160000," +
                                     repo.base + ",sub && git commit -qm x && git rev-parse HEAD");
  Strings seen;
  for (const Change& change : git::Repository(repo.root).diff(repo.base, head)) {
    seen.push_back((change.added()     ? "+"
                    : change.deleted() ? "-"
                                       : "") +
                   change.path + (change.hides_files() ? "/" : ""));
  }
  EXPECT_EQ(join(seen, " "),
            "-becomes_folder +becomes_folder/a binary +caf\xE9 +link/ mode -moved +renamed +sub/");
}

TEST(Diff, ChangedLinesHaveBothSides) {
  EXPECT_EQ(git::changed_lines("a\nb\nc\nd\n", "a\nB\nB\nc\n"),
            (std::vector<Hunk>{{2, 1, 2, 2}, {4, 1, 4, 0}}));
}

TEST(History, ForkAgreesWithGitAfterMerges) {
  const Sandbox repo(Files{{"a", "1"}});
  repo.must(
      "git checkout -qb topic && git commit -q --allow-empty -m t1 && git checkout -q main &&"
      "git commit -q --allow-empty -m m1 && git checkout -q topic && git merge -q --no-edit main &&"
      "git checkout -q main && git commit -q --allow-empty -m m2");
  const git::Repository repository(repo.root);
  const auto bases = [&] {
    return git::find_fork(repository, repo.must("git rev-parse main"),
                          repo.must("git rev-parse topic"))
        .bases;
  };
  EXPECT_EQ(bases(), Strings{repo.must("git merge-base main topic")});
  repo.must("git merge -q --no-edit topic^");
  EXPECT_EQ(bases().size(), 2U);
}

}  // namespace
}  // namespace whittle::test
