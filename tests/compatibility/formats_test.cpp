// Each numbered folder holds what a release wrote, and never changes. A new format gets a new one.
#include <gtest/gtest.h>

#include "compatibility/fixture.h"
#include "evidence/format.h"

namespace whittle::test {
namespace {

class StoredBy : public testing::TestWithParam<uint32_t> {
 protected:
  // Every kind of fact must still count, and nothing else may run.
  void expect_whole() const {
    EXPECT_EQ(repo.runs_for("invoices/tax.py", "x * RATE", "RATE * x"), (Keys{"image", "tax"}));
    EXPECT_EQ(repo.runs_for("invoices/tax.py", "RATE = 20", "RATE = 21"), (Keys{"image", "tax"}));
    EXPECT_EQ(repo.runs_for("invoices/tax.py", "CAP = 90", "CAP = 91"), (Keys{"image", "tax"}));
    EXPECT_EQ(repo.runs_for("data/rates.csv", "20", "21"), (Keys{"image", "rates"}));
    EXPECT_EQ(repo.runs_for("src/kernels.cu", "+= 1", "+= 4"), (Keys{"image", "add-h100"}));
    EXPECT_EQ(repo.runs_for("src/main.c", "_Z3sumPf", "_Z3SumPf"), (Keys{"image", "sum"}));
  }

  void collect(const std::string& arguments) const {
    const std::string said =
        repo.must("whittle collect --evidence ../evidence " + arguments + " 2>&1");
    EXPECT_TRUE(said.starts_with("4 of 4 recordings usable")) << said;
  }

  Fixture repo{std::to_string(GetParam())};
  const std::string folder = "'" + repo.folder + "'";
};

TEST_P(StoredBy, ItsStoreOpensWhole) {
  repo.must("cp -r " + folder + "/store ../evidence");
  expect_whole();
}

TEST_P(StoredBy, ItsRecordingsAndMapAreCollected) {
  collect("--map " + folder + "/build.map.json.gz " + folder + "/recordings");
  expect_whole();
}

TEST_P(StoredBy, ItsStoreIsCarriedForward) {
  repo.base = repo.commit({{"notes/a", ""}});
  repo.must("cp -r " + folder + "/store ../evidence");
  collect("");
  expect_whole();
}

TEST_P(StoredBy, ItsStepsKeepTheirDigests) {
  repo.must("cp -r " + folder + "/store ../evidence");
  repo.commit({{"notes/a", ""}});
  EXPECT_EQ(repo.generate("--format keys --pipeline - < ci/steps.yml").out, "[]\n");
}

constexpr const char* kItsMap = R"(--map "$F"/build.map.json.gz)";

// Each makes ../evidence of the fixture in $F: from its store, or from its recordings.
Strings ways_to_open(const std::string& flags) {
  return {R"(cp -r "$F"/store ../evidence)",
          R"(whittle collect --evidence ../evidence "$F"/recordings )" + flags};
}

// Recordings of version 2, and the facts that only they give.
TEST(StoredBy2, ItsRecordingsAndItsStoreOpenWhole) {
  for (const std::string& open : ways_to_open(kItsMap)) {
    const Fixture repo("2");
    repo.must("F='" + repo.folder + "'; " + open);
    EXPECT_EQ(repo.runs_for("a.c", "11", "12"), (Keys{"build", "a", "copy", "symbols", "history"}))
        << open;
    EXPECT_EQ(repo.runs_for("b.c", "21", "22"),
              (Keys{"build", "b", "copy", "symbols", "names", "history"}))
        << open;
    EXPECT_EQ(repo.runs_for({{"new.md", ""}}), (Keys{"build", "names", "history"})) << open;
  }
}

TEST(StoredBy2, ItsSingleTestsOpenWhole) {
  for (const std::string& open : ways_to_open("")) {
    const Fixture repo("2/single-tests");
    repo.must("F='" + repo.folder + "'; " + open);
    repo.edit("calc.py", "a + b", "b + a");
    const std::string said =
        repo.must("whittle explain --evidence ../evidence --base " + repo.base +
                  " test_calc.py::test_add test_calc.py::test_neg | grep -Eo 'test_[a-z]+ "
                  "+(runs|left out)' | tr -s ' '");
    EXPECT_EQ(said, "test_add runs\ntest_neg left out") << open;
  }
}

TEST(StoredBy2, ItsFingerprintsAndHostFunctionsOpenWhole) {
  for (const std::string& open : ways_to_open(kItsMap)) {
    const Fixture repo("2/builds");
    repo.must("F='" + repo.folder + "'; " + open);
    // A comment makes the same build, whichever compiler is here.
    const std::string head = repo.edit("CMakeLists.txt", "project", "# A comment\nproject");
    repo.must("gzip -dc '" + repo.folder + "/build.map.json.gz' | sed s/" + repo.base + "/" + head +
              "/ > ../head.map");
    EXPECT_EQ(repo.generate("--format keys --map ../head.map").out, R"(["build","net","data"])"
                                                                    "\n")
        << open;

    repo.must("git reset -q --hard " + repo.base);
    repo.edit("calc.c", "a + b", "b + a");
    EXPECT_EQ(repo.must("whittle explain --evidence ../evidence --base " + repo.base +
                        " add neg | grep -Eo '(add|neg) +(runs|left out)' | tr -s ' '"),
              "add runs\nneg left out")
        << open;
  }
}

TEST(StoredBy2, ItsMissesAreCarriedForward) {
  const Fixture repo("2/builds");
  repo.must("cp -r '" + repo.folder +
            "/store' ../evidence && whittle record --step net --out ../r " +
            "-- true && whittle collect --evidence ../evidence ../r");
  EXPECT_EQ(repo.runs_for("data", "2", "3"), (Keys{"data", "net"}));
  EXPECT_FALSE(repo.runs_for("calc.c", "a + b", "b + a").contains("net"));
}

INSTANTIATE_TEST_SUITE_P(Version, StoredBy, testing::Range(1U, evidence::kFormatVersion + 1),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace whittle::test
