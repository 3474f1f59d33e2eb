// Each numbered folder holds what a release wrote, and never changes. A new format gets a new one.
#include <gtest/gtest.h>

#include "base/json.h"
#include "compatibility/fixture.h"
#include "support/recorded.h"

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

// Each edit of shop.py is told apart by another kind of record.
TEST(StoredBy3, ItsImportsStateAndSeedsOpenWhole) {
  for (const std::string& open : ways_to_open("")) {
    const Fixture repo("3");
    repo.must("F='" + repo.folder + "'; " + open);
    for (const auto& [from, to, tests] : std::vector<std::array<const char*, 3>>{
             {"a + b", "b + a", "add"},
             {"return 3", "return 4", "limit"},
             {"Shouts", "Yells", "doc"},
             {"def add", "@register\ndef down(): pass\n\ndef add", "table"},
             {"0.01", "0.02", "seeds draws second"}}) {
      repo.edit("shop.py", from, to);
      EXPECT_EQ(repo.running_tests(), tests) << open;
      repo.must("git reset -q --hard HEAD^");
    }
    repo.edit("shop.py", "len(rows)", "len(rows) + 0");
    const Json tests = parse_json(repo.generate("--format json").out)["steps"][0]["tests"];
    EXPECT_EQ(tests["leave_state"].get<std::string>().size(), 16U) << "test_fills";
  }
}

TEST(StoredBy3, ItsPullRequestsRecordingSparesWhatPassed) {
  const Fixture repo("3");
  repo.must("cp -r '" + repo.folder + "/store' ../evidence; git checkout -q topic");
  repo.edit("shop.py", "0 - a", "-a");
  EXPECT_EQ(repo.running_tests(), "add neg");
  EXPECT_EQ(repo.running_tests("--passed '" + repo.folder + "/passed'"), "neg");
}

TEST(StoredBy3, ItsLedgerIsCarriedForward) {
  const Fixture repo("3");
  repo.must("cp -r '" + repo.folder +
            "/store' ../evidence; whittle collect --evidence ../evidence");
  const std::string said = repo.must("whittle savings --evidence ../evidence");
  for (const char* part : {"1 pull request ran", "3 builds of main", "(edited-code): shop.py"})
    EXPECT_TRUE(contains(said, part)) << said;
}

TEST(StoredBy3, ItsLinksAndFingerprintsOpenWhole) {
  for (const std::string& open : ways_to_open(kItsMap)) {
    const Fixture repo("3/builds");
    repo.must("F='" + repo.folder + "'; " + open);
    const std::string head = repo.edit("CMakeLists.txt", "project", "# A comment\nproject");
    repo.must("gzip -dc '" + repo.folder + "/build.map.json.gz' | sed s/" + repo.base + "/" + head +
              "/ > ../head.map");
    EXPECT_EQ(repo.generate("--format keys --map ../head.map").out, "[\"build\"]\n") << open;
    // The last edit links a member of an archive, which acts when the program starts.
    for (const auto& [file, from, to, reason] : std::vector<std::array<const char*, 4>>{
             {"calc.c", "-a", "0 - a", "1 of 2 tests: calc.c: entered neg"},
             {"check.c", "neg(1)", "neg(2)", "check.c: entered check_neg"},
             {"check.c", "neg(1)", "plug()", "check.c: loaded check"}}) {
      repo.must("git reset -q --hard " + repo.base);
      repo.edit(file, from, to);
      const std::string report = repo.generate("--format text").out;
      EXPECT_TRUE(contains(report, reason)) << open << report;
    }
  }
}

// 2.0.0 reads these numbers, and would pass over what makes their skips safe.
TEST(NewerFormats, AreNotTakenForThoseOf2) {
  Recorded repo({{"a", "cat data"}}, {{"data", "1"}});
  repo.record("a", "cat data");
  EXPECT_EQ(repo.must("head -c 19 ../recordings/*"), "whittle-recording 3");
  repo.collect();
  EXPECT_EQ(repo.must("od -An -j8 -N4 -tu4 ../evidence/*.evidence"), "2");
  const Fixture tests("3");
  tests.must("cp -r '" + tests.folder + "/store' ../evidence");
  tests.edit("shop.py", "a + b", "b + a");
  const Json choice = parse_json(tests.generate("--format json").out)["steps"][0]["tests"];
  EXPECT_EQ(choice["runners"], 0);
  EXPECT_EQ(choice["leave_out"].get<std::string>().size(), 9 * 16U);
}

TEST(NewerFormats, AreRefused) {
  const Fixture repo("3");
  repo.must("cp -r '" + repo.folder + "'/[rs]* ..; chmod -R u+w ..; mv ../store ../evidence");
  repo.commit({{"notes.md", ""}});
  repo.generate("--save-decision ../decision.json");
  for (const char* script :
       {"jq '.version = 2' ../decision.json > ../newer.json; whittle run --step t --decision "
        "../newer.json -- true",
        "sed -i '1s/recording 3/recording 4/' ../recordings/*; whittle collect --evidence ../e "
        "../recordings",
        "for f in ../evidence/*.evidence; do printf '\\3' | dd of=$f bs=1 seek=8 conv=notrunc; "
        "done; whittle report --evidence ../evidence --base HEAD^"}) {
    const Result result = repo.shell(script);
    EXPECT_TRUE(contains(result.out + result.err, "newer whittle")) << script << result.err;
  }
}

INSTANTIATE_TEST_SUITE_P(Version, StoredBy, testing::Values(1U), testing::PrintToStringParamName());

}  // namespace
}  // namespace whittle::test
