// Kills, races and damage, for the recordings of single tests: on main, in split steps and under
// --passed. None may leave out a test that it should not.
#include "base/files.h"
#include "base/json.h"
#include "compatibility/fixture.h"
#include "support/builds.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

// Cut short, with a hole as after a power cut, or with one byte changed.
Strings damaged_copies(const std::string& whole) {
  Strings all{whole + whole, whole.substr(0, whole.rfind('\0', whole.size() - 2) + 1)};
  for (size_t at = 0; at < whole.size(); at = at * 3 + 30) {
    const size_t from_end = whole.size() - 1 - at;
    all.push_back(whole.substr(0, at));
    all.push_back(std::string(whole).replace(at, 40, 40, '\0'));
    all.emplace_back(whole)[from_end] ^= 1;
  }
  return all;
}

TEST(DamagedRecording, OfMainLeavesNoTestOut) {
  const Fixture repo("3");
  repo.edit("shop.py", "a + b", "b + a");
  for (const std::string& bytes :
       damaged_copies(read_file(repo.folder + "/recordings/t.recording"))) {
    write_file_atomically(repo.scratch + "/recordings/t.recording", bytes);
    const std::string said = repo.must(
        "rm -rf ../evidence; whittle collect --commit HEAD^ --evidence ../evidence ../recordings "
        "2>&1");
    EXPECT_TRUE(contains(said, "ignoring ../recordings/t.recording")) << said;
    const Json step = parse_json(repo.generate("--format json").out)["steps"][0];
    EXPECT_TRUE(step["run"] == true && step["tests"].value("leave_out", "").empty()) << step;
  }
}

TEST(DamagedRecording, OfAnEarlierPushSparesNoTest) {
  const Fixture repo("3");
  repo.must("cp -r '" + repo.folder + "/store' ../evidence; git checkout -q topic");
  repo.edit("shop.py", "0 - a", "-a");
  const std::string whole = read_file(repo.folder + "/passed/t.recording");
  const std::string file = repo.scratch + "/passed/t.recording";
  for (const std::string& bytes : damaged_copies(whole)) {
    write_file_atomically(file, bytes);
    EXPECT_EQ(repo.running_among("test_shop.py::test_add", "--passed ../passed"), "add");
  }
  for (const char* other : {"mv t.recording t.recording.tmp", "rm t.recording; mkfifo t.recording",
                            "ln -sf nowhere t.recording", "rm t.recording; ln -s t.recording .",
                            "cp \"$F\"/../2/single-tests/recordings/* ."}) {
    repo.must("rm -r ../passed");
    write_file_atomically(file, whole);
    repo.must("F='" + repo.folder + "'; cd ../passed; " + other);
    EXPECT_EQ(repo.running_tests("--passed ../passed"), "add neg") << other;
  }
}

// `b` kills the process of that name above it, if ../kill has one.
class KilledJob : public PythonTest {
 protected:
  OneStepProject project(const std::string& attributes = "") const {
    Files files{{"lib/calc.py", functions({"one(): return 1", "two(): return 2"})},
                {"lib/end.py", R"(import os
def end():
    pid = os.getpid()
    while os.path.exists("../kill") and pid > 1:
        fields = open(f"/proc/{pid}/stat").read().split()
        if fields[1].startswith("(" + open("../kill").read().strip()):
            os.kill(pid, 9)
            os._exit(9)
        pid = int(fields[3])
)"}};
    for (const std::string test :
         {"a: assert calc.one()", "b: calc.one(); end.end(); assert calc.two()",
          "c: assert calc.one() == 1", "d: assert calc.two()"})
      files["tests/test_" + test.substr(0, 1) + ".py"] =
          printing_tests("from lib import calc, end", {test});
    return {python + "-B -m pytest -qs --tb=no -p no:cacheprovider", attributes, files};
  }
};

TEST_F(KilledJob, OnMainLeavesOutNothingThatItDidNotFinish) {
  for (const char* attributes : {"", "parallelism: 2, whittle: {split: true}"}) {
    for (const std::string victim : {"python", "whittle-record"}) {
      OneStepProject repo = project(attributes);
      repo.must("echo " + victim + " > ../kill");
      EXPECT_TRUE(repo.merge("--run-all").is_red);
      repo.must("rm ../kill");
      repo.edit("lib/calc.py", "return 2", "return 0");
      const Strings ran = repo.build().sorted();
      EXPECT_TRUE(has(ran, "b") && has(ran, "d")) << victim << attributes;
    }
  }
}

TEST_F(KilledJob, OfAPushOrAnAttemptSparesNothingThatItDidNotFinish) {
  const std::string variables = "export BUILDKITE_PULL_REQUEST=7";
  for (const char* attributes : {"", "parallelism: 2, whittle: {split: true}"}) {
    OneStepProject repo = project(attributes);
    repo.merge("--run-all");
    repo.edit("lib/calc.py", "return 1", "return 5");
    for (const std::string victim : {"python", "whittle-record"}) {
      repo.must("rm -rf ../earlier; echo " + victim + " > ../kill");
      const auto killed = repo.build("--passed ../earlier", "--record ../earlier", variables);
      repo.must("rm ../kill");
      for (const auto& build :
           {repo.run_jobs(static_cast<int>(killed.jobs.size()), "--passed ../earlier",
                          variables + " BUILDKITE_RETRY_COUNT=1"),
            repo.build("--passed ../earlier", "", variables)}) {
        EXPECT_TRUE(has(build.sorted(), "b") && has(build.sorted(), "c") && build.is_red)
            << victim << attributes << build.output;
      }
    }
  }
}

TEST_F(KilledJob, AtItsExitSparesNoTestThoughAnotherHadFailed) {
  for (const bool on_main : {false, true}) {
    OneStepProject repo = project();
    repo.merge("--run-all");
    repo.edit("lib/end.py", "    pid =",
              "    import atexit\n    atexit.register(os.kill, os.getpid(), 9)\n    pid =");
    repo.edit("lib/calc.py", "return 1", "return 5");
    const std::string variables = "export BUILDKITE_PULL_REQUEST=7";
    if (on_main) repo.merge("--run-all");
    if (!on_main) repo.build("--passed ../earlier", "--record ../earlier", variables);
    repo.edit("tests/test_c.py", "== 1", "== 5");
    EXPECT_TRUE(repo.build("--passed ../earlier", "", variables).is_red) << on_main;
  }
}

TEST(RacingJobs, NeverShowAReaderHalfOfARecording) {
  const Sandbox repo({{kPipelineFile, "- {key: t, command: cat data}"}, {"data", "1"}});
  repo.commit({{"data", "2"}});
  const std::string said = repo.must(R"(mkdir ../passed
    for i in 1 2 3 4 5 6; do
      whittle record --step t --out ../passed -- cat data > /dev/null &
      whittle generate --base HEAD^ --passed ../passed --format keys 2>&1 > /dev/null &
    done
    wait; ls ../passed | wc -l; whittle generate --base HEAD^ --passed ../passed --format keys)");
  EXPECT_EQ(said, "6\n[]");
}

}  // namespace
}  // namespace whittle::test
