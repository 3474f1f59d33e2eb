#include <gtest/gtest.h>

#include <numeric>

#include "base/files.h"
#include "evidence/directory_store.h"
#include "evidence/format.h"
#include "evidence/kernel_name.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

using evidence::Fact;

evidence::EvidenceBuilder sample(const std::string& commit) {
  evidence::EvidenceBuilder draft;
  draft.commit = commit;
  draft.recordings.resize(70);
  draft.recordings[69].step = "last";
  draft.definitions["last"] = UINT64_MAX;
  draft.facts.at(Fact::EnteredPython, "a.py", "f").set(69);
  draft.facts.at(Fact::EnteredPython, "a.py", "g").set(1);
  return draft;
}

TEST(Format, RoundTrips) {
  const evidence::Evidence read = evidence::decode(evidence::encode(sample("c")));
  EXPECT_EQ(read.recordings.at(69).step, "last");
  EXPECT_EQ(read.definitions.at("last"), UINT64_MAX);
  EXPECT_EQ(read.facts.who(Fact::EnteredPython, "a.py", "f").members(), std::vector<size_t>{69});
  EXPECT_FALSE(read.facts.who(Fact::Read, "a.py").any());
}

// What is read back of each recording's tests.
std::vector<std::pair<size_t, std::vector<size_t>>> stored_tests(evidence::EvidenceBuilder draft,
                                                                 size_t recordings) {
  for (size_t i = 0; i < recordings; ++i) {
    draft.recordings.emplace_back().suite.emplace().tests.resize(1000);
    draft.facts.at(Fact::Read, "f").set(i);
  }
  std::vector<std::pair<size_t, std::vector<size_t>>> found;
  evidence::decode(evidence::encode(draft))
      .facts.for_each_of_tests([&](Fact, auto, auto, auto& sets) {
        for (const auto& [recording, who] : sets) found.emplace_back(recording, who.members());
      });
  return found;
}

TEST(Format, ARunOfTestsIsReadBackWhereverItStartsAndEnds) {
  evidence::EvidenceBuilder draft;
  std::vector<std::pair<size_t, std::vector<size_t>>> expected;
  for (const size_t first : {0, 1, 63, 64, 65, 511, 512}) {
    for (size_t length = 1; length < 140; ++length) {
      std::vector<size_t> tests(length);
      std::iota(tests.begin(), tests.end(), first);
      tests.push_back(999);
      Bitmap who = Bitmap::range(first, first + length);
      who.set(999);
      draft.test_facts.add(expected.size(), Fact::Read, "f", "", who);
      expected.emplace_back(expected.size(), tests);
    }
  }
  EXPECT_EQ(stored_tests(draft, expected.size()), expected);
}

TEST(Format, ATestFactGathersAllThatWasAddedInAnyOrder) {
  evidence::EvidenceBuilder draft;
  Bitmap scattered;
  for (size_t test = 0; test < 64; test += 2) scattered.set(test);
  draft.test_facts.add(1, Fact::Read, "f", "", Bitmap::range(60, 900));
  draft.test_facts.add(0, Fact::Read, "f", "", Bitmap::range(999, 1000));
  draft.test_facts.add(1, Fact::Read, "f", "", scattered);
  std::vector<std::pair<size_t, size_t>> counts;
  for (const auto& [recording, tests] : stored_tests(draft, 2))
    counts.emplace_back(recording, tests.size());
  EXPECT_EQ(counts, (decltype(counts){{0, 1}, {1, 870}}));
}

TEST(Format, EveryFlippedBitAndEveryCutIsNoticed) {
  const std::string bytes = evidence::encode(sample("c"));
  for (size_t i = 0; i < bytes.size() * 8; ++i) {
    std::string flipped = bytes;
    flipped[i / 8] = static_cast<char>(flipped[i / 8] ^ (1 << (i % 8)));
    EXPECT_THROW(evidence::decode(flipped), Error) << i;
    EXPECT_THROW(evidence::decode(bytes.substr(0, i / 8)), Error) << i;
  }
}

TEST(Store, KeepsAGenerationNearEveryBaseOfTheLastTwoWeeks) {
  const Sandbox repo({});
  const auto store = evidence::directory_store(repo.store);
  constexpr int64_t kHour = 3600;
  constexpr int64_t kLast = 21 * 24;
  for (int64_t hour = 1; hour <= kLast; hour += 1) {
    evidence::publish(*store, [&](auto& /*entries*/) {
      evidence::EvidenceBuilder draft;
      draft.commit = std::to_string(hour);
      draft.time = hour * kHour;
      return draft;
    });
  }
  const auto entries = evidence::read_index(*store);
  ASSERT_EQ(entries.size(), 32U);
  EXPECT_EQ(entries[11].time, (kLast - 11) * kHour);
  for (int64_t base = kLast - 12 * 24; base <= kLast; ++base) {
    EXPECT_TRUE(any(entries, [&](auto& entry) {
      return std::abs(entry.time / kHour - base) <= 18;
    })) << base;
  }
}

TEST(Store, KeepsTheNewestGenerationsAndLeavesOtherFiles) {
  const Sandbox repo({});
  const auto store = evidence::directory_store(repo.store);
  write_file_atomically(repo.store + "/notes", "mine");
  for (int i = 0; i < 40; ++i)
    evidence::publish(*store, [&](auto&) { return sample(std::to_string(i)); });
  const auto entries = evidence::read_index(*store);
  EXPECT_EQ(entries.front().commit, "39");
  EXPECT_EQ(evidence::read_generation(*store, entries.back()).commit, "8");
  EXPECT_EQ(repo.must("ls ../evidence | wc -l"), "34");
}

TEST(Store, NeverOverwritesANewerIndex) {
  const Sandbox repo({});
  write_file_atomically(repo.store + "/latest", R"({"version": 2})");
  EXPECT_THROW(
      evidence::publish(*evidence::directory_store(repo.store), [](auto&) { return sample("c"); }),
      Error);
  EXPECT_EQ(read_file(repo.store + "/latest"), R"({"version": 2})");
}

TEST(Store, GenerateTakesTheGenerationNearestItsBase) {
  Sandbox repo(gpu_files());
  const std::string old = repo.base;
  gpu_evidence().publish(repo);
  const std::string branch_point = repo.commit({{"README.md", "2"}});
  for (int i = 0; i < 3; ++i) repo.base = repo.commit({{"versions.cfg", std::to_string(i)}});
  gpu_evidence().publish(repo);
  repo.must("git checkout -q " + branch_point);
  repo.base = branch_point;
  repo.edit("csrc/math.cu", "1.5f", "2.0f");
  EXPECT_EQ(repo.decide().evidence, old);
  EXPECT_EQ(repo.runs(), (Keys{"image", "add"}));
}

TEST(Import, BackEndsAddUp) {
  const Sandbox repo(gpu_files());
  KernelEvidence cuda = gpu_evidence();
  KernelEvidence rocm = gpu_evidence();
  cuda.launched.erase("sum");
  rocm.backend = "rocm";
  rocm.launched = {{"sum", {"_Z3sumPf.kd"}}};
  cuda.publish(repo);
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), (Keys{"image", "add", "sum"}));
  rocm.publish(repo);
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), (Keys{"image", "add"}));
  EXPECT_EQ(repo.runs_for("csrc/sum.cu", "2.5f", "2.0f"), (Keys{"image", "sum"}));
}

TEST(Import, OldVersionsLoadButAVersion2TableCannotSkip) {
  const Sandbox repo(gpu_files());
  gpu_evidence().write(repo.scratch, repo.base);
  const std::string import =
      "whittle import --evidence ../evidence --kernel-map ../map.json.gz --kernel-table "
      "../table.json";
  repo.must(
      R"(sed 's/"version":2/"version":1/; s/"backend":"cuda",//' ../map.json | gzip > ../map.json.gz; )" +
      import);
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), (Keys{"image", "add"}));
  repo.must(R"(sed -i 's/"version":3/"version":2/' ../table.json; )" + import);
  EXPECT_EQ(repo.runs_for("csrc/math.cu", "1.5f", "2.0f"), all_gpu_steps());
}

TEST(Import, BadTablePublishesNothing) {
  const Sandbox repo(gpu_files());
  for (const char* damage :
       {R"(s/"passed":true/"passed":1/)", R"(s/"kernels":\[0/"kernels":[9/)", "s/}$//"}) {
    gpu_evidence().write(repo.scratch, repo.base);
    const Result result = repo.shell(std::string("sed -i '") + damage +
                                     "' ../table.json; whittle import --evidence ../evidence "
                                     "--kernel-map ../map.json --kernel-table ../table.json");
    EXPECT_EQ(result.status, 2) << damage;
    EXPECT_TRUE(contains(result.err, "table.json"));
    EXPECT_NE(repo.shell("test -e ../evidence/latest").status, 0);
  }
}

TEST(KernelName, PartsThatChangeBetweenBuildsAreDropped) {
  using evidence::normal_kernel_name;
  EXPECT_EQ(normal_kernel_name("_ZN35_GLOBAL__N__fab1cefc_4_k_cu__Z2kaPf5kanonEPf"),
            "_ZN12_GLOBAL__N_15kanonEPf");
  EXPECT_EQ(normal_kernel_name("_ZN2v235_GLOBAL__N__fab1cefc_4_k_cu__Z2kaPf5kanonEPf"),
            "_ZN2v212_GLOBAL__N_15kanonEPf");
  EXPECT_EQ(normal_kernel_name("_ZN12_GLOBAL__N_15kanonEPf.kd"), "_ZN12_GLOBAL__N_15kanonEPf");
  EXPECT_EQ(normal_kernel_name("__nv_static_24__fab1cefc_4_k_cu__Z2kaPf__Z7kstaticPf"),
            "_Z7kstaticPf");
  EXPECT_EQ(normal_kernel_name("_ZL7kstaticPf.intern.0123abcd"), "_ZL7kstaticPf");
  EXPECT_EQ(evidence::qualified_name("_ZN3ops12_GLOBAL__N_14fillIfEEvPT_"),
            (std::vector<std::string_view>{"ops", "fill"}));
}

}  // namespace
}  // namespace whittle::test
