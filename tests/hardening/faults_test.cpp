// No fault may lose published evidence or skip a step.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/files.h"
#include "base/json.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

class Faults : public testing::Test {
 protected:
  void SetUp() override {
    gpu_evidence().write(repo.scratch, repo.base);
    change = repo.edit("csrc/math.cu", "1.5f", "2.0f");
  }

  static std::string import(const std::string& store) {
    return "whittle import --kernel-map ../map.json --kernel-table ../table.json --evidence " +
           store;
  }
  std::string generate() const {
    return fmt::format("whittle generate --format keys --base {} --head {}", repo.base, change);
  }
  // The commits of the generations that open.
  Keys generations(const std::string& store, const Strings& commits) const {
    Keys found;
    for (const std::string& commit : commits) {
      const Json decision = parse_json(repo.must(
          fmt::format("whittle generate --format json --base {} --head {} --evidence {}", commit,
                      repo.must("git commit-tree -m x -p " + commit + " HEAD^{tree}"), store)));
      found.insert(decision.at("evidence").get<std::string>());
    }
    return found;
  }

  static constexpr const char* kNarrow = R"(["image","add"])";
  static constexpr const char* kAll = R"(["image","add","norm","sum"])";
  Sandbox repo{gpu_files()};
  std::string change;
};

class PublishFaults : public Faults, public testing::WithParamInterface<const char*> {};

// strace stops `collect` at each call that reads or changes a file, one after the other.
TEST_P(PublishFaults, AKillOrAnErrorAtAnyStageLeavesTheOldEvidence) {
  const std::string store = GetParam();
  const std::string collect = "whittle collect --evidence " + store;
  repo.must(import(store) + "; cp -a . ../saved");
  for (const auto& [fault, calls] : std::map<std::string, Strings>{
           {"signal=KILL", {"write", "fsync", "/^rename", "/^link", "/^unlink", "/^mkdir"}},
           {"error=ENOSPC", {"write", "fsync"}}}) {
    size_t struck = 0;
    for (const std::string& call : calls) {
      for (int nth = 1;; ++nth, ++struck) {
        repo.shell(
            fmt::format("ASAN_OPTIONS=detect_leaks=0 strace -o ../trace -e inject={}:{}:when={} {}",
                        call, fault, nth, collect));
        const std::string trace = read_file(repo.scratch + "/trace");
        SCOPED_TRACE(fmt::format("{} at {} {}", fault, call, nth));
        EXPECT_EQ(repo.must(generate() + " --evidence " + store), kNarrow);
        EXPECT_TRUE(contains(repo.must(collect), "of 3 recordings"));
        repo.must("rm -rf .git store; cp -a ../saved/. .");
        if (!contains(trace, "INJECTED") && !contains(trace, "killed by")) break;
      }
    }
    EXPECT_GE(struck, 4U) << fault;
  }
}

TEST_P(PublishFaults, RacingPublishersAllLand) {
  const std::string store = GetParam();
  Strings commits{repo.base};
  for (int i = 0; i < 6; ++i) commits.push_back(repo.commit());
  repo.must(import(store) + "; for c in " + join({commits.begin() + 1, commits.end()}, " ") +
            "; do whittle collect --commit $c --evidence " + store + " & done; wait");
  EXPECT_EQ(generations(store, commits), Keys(commits.begin(), commits.end()));
}

INSTANTIATE_TEST_SUITE_P(, PublishFaults, testing::Values("store", "git:refs/whittle/evidence"));

TEST_F(Faults, AFullDiskFailsThePublisherAndKeepsTheStore) {
  repo.write({{"../full.sh", "mkdir ../disk; mount -t tmpfs -o size=64k none ../disk\n" +
                                 import("../disk") +
                                 "\ncat /dev/zero > ../disk/filler || true\nwhittle collect "
                                 "--evidence ../disk || echo $?\nls ../disk | wc -l\n" +
                                 generate() + " --evidence ../disk"}});
  const Result result = repo.shell("unshare -rm sh -e ../full.sh");
  EXPECT_EQ(result.out, fmt::format("1\n3\n{}\n", kNarrow));
  EXPECT_TRUE(contains(result.err, ".evidence: No space left")) << result.err;
}

TEST_F(Faults, OutputThatCannotBeWrittenIsAFailure) {
  EXPECT_EQ(repo.shell(generate() + " > /dev/full").status, 1);
}

TEST_F(Faults, ACrashStillPrintsAFailingPipeline) {
  // It waits at the pipe, where the signal finds it.
  const Result result = repo.shell(
      "mkfifo ../pipe; whittle generate --pipeline ../pipe & exec 3> ../pipe; kill -SEGV $!; wait "
      "$!");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.out, "exit 1")) << result.out;
}

TEST_F(Faults, ADamagedOrLostIndexIsRebuiltByTheNextPublisher) {
  for (const char* damage : {"echo '{' >", "rm"}) {
    repo.must(fmt::format("rm -rf ../evidence; {}; {} ../evidence/latest", import("../evidence"),
                          damage));
    EXPECT_EQ(repo.must(generate() + " --evidence ../evidence"), kAll);
    repo.must("for i in 1 2; do whittle collect --evidence ../evidence; done");
    EXPECT_EQ(generations("../evidence", {repo.base, change}), (Keys{repo.base, change}));
  }
}

TEST_F(Faults, AStoreThatCannotBeReadIsNotOverwritten) {
  repo.must(import(repo.store) + "; cp -r ../evidence ../before");
  for (const char* file : {"latest", "*.evidence"}) {
    const Result result =
        repo.shell(fmt::format("ASAN_OPTIONS=detect_leaks=0 strace -o /dev/null -P {0}/{1} -e "
                               "inject=read:error=EIO whittle collect --commit {2} --evidence {0}",
                               repo.store, file, repo.base));
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_EQ(repo.shell("diff -r ../before ../evidence").status, 0);
  }
}

TEST_F(Faults, ABadServerCountsAsNoEvidenceAndItsUrlIsNeverShown) {
  repo.must(import("../evidence"));
  for (const std::string fault : {"redirect", "loop", "to-file", "error", "login", "flood", "slow",
                                  "cut", "cut-unannounced"}) {
    const Result result = repo.shell(
        fmt::format("rm -rf ../cache; export XDG_CACHE_HOME=$PWD/../cache no_proxy=127.0.0.1\n"
                    "python3 '" WHITTLE_SOURCE "/tests/hardening/server.py' ../evidence {} {} "
                    "--save-decision ../said --save-report ../shown",
                    fault, generate()));
    EXPECT_EQ(trim(result.out), fault == "redirect" ? kNarrow : kAll) << fault;
    EXPECT_EQ(contains(result.err, "without evidence"), fault != "redirect") << result.err;
    EXPECT_FALSE(contains(result.err + repo.must("cat ../said ../shown"), "hunter2")) << fault;
    EXPECT_EQ(repo.shell("ls ../cache/whittle/*").status == 0, fault == "redirect") << fault;
  }
}

TEST_F(Faults, AnIndexThatPointsPastItsPackRunsEverything) {
  repo.must(import("../evidence") + "; git gc -q; chmod u+w .git/objects/pack/*");
  const std::string index = repo.must("ls $PWD/.git/objects/pack/*.idx");
  std::string bytes = read_file(index);
  bytes[bytes.size() - 43] = '\x7f';  // in the last offset, before two checksums
  write_file_atomically(index, bytes);
  const Result result = repo.shell(generate() + " --evidence ../evidence");
  EXPECT_EQ(trim(result.out), kAll);
  EXPECT_TRUE(contains(result.err, "does not fit its pack")) << result.err;
}

TEST_F(Faults, ACorruptPackNeverSkipsAStep) {
  repo.must(import("../evidence"));
  // The step norm does not declare this file, so only the image's rule selects it.
  repo.commit({{"docker/Dockerfile", "FROM debian\nCOPY golden/sum.txt /\n"}});
  const std::string first = std::exchange(repo.base, repo.commit());
  const std::string docker_change = repo.commit({{"golden/sum.txt", "7\n"}});
  repo.must("git gc -q; chmod u+w .git/objects/pack/*");
  const std::string pack = repo.must("ls $PWD/.git/objects/pack/*.pack");
  size_t decided = 0;
  for (const std::string& file : {pack, replace_all(pack, ".pack", ".idx")}) {
    const std::string whole = read_file(file);
    for (size_t at = file == pack ? 0 : 1032; at < whole.size(); at += 23) {
      std::string damaged = whole;
      damaged[at] = static_cast<char>(~damaged[at]);
      write_file_atomically(file, damaged);
      for (const auto& [base, head, needed] :
           {std::tuple(first, change, "add"), std::tuple(repo.base, docker_change, "norm")}) {
        // libgit2 leaks as it gives up on a pack.
        const Result result =
            run({"env", "ASAN_OPTIONS=detect_leaks=0", WHITTLE_BINARY, "generate", "--format",
                 "keys", "--evidence", repo.store, "--base", base, "--head", head},
                repo.root);
        decided += result.status == 0 ? 1 : 0;
        EXPECT_TRUE(result.status == 0 ? contains(result.out, needed)
                                       : result.out.empty() && !contains(result.err, "crashed"))
            << file << " at " << at << ": " << result.out << result.err;
      }
    }
    write_file_atomically(file, whole);
  }
  EXPECT_GT(decided, 100U);
}

}  // namespace
}  // namespace whittle::test
