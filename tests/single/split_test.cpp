// Steps whose tests whittle deals to their jobs.
#include <fmt/core.h>

#include <random>

#include "base/json.h"
#include "base/yaml/parse.h"
#include "support/builds.h"
#include "support/built.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

using Jobs = std::vector<Strings>;

std::string in_jobs(int count) {
  return fmt::format("parallelism: {}, whittle: {{split: true}}", count);
}

Jobs sorted(Jobs jobs) {
  for (Strings& job : jobs) std::ranges::sort(job);
  std::ranges::sort(jobs);
  return jobs;
}

class Split : public PythonTest {
 protected:
  // Each test has a file of its own, and is written as printing_tests() takes it.
  static Files files_of(const Strings& tests) {
    Files files{{"lib/calc.py", functions({"add(): return 1", "mul(): return 2"})}};
    for (const std::string& test : tests)
      files["tests/test_" + test.substr(0, test.find(':')) + ".py"] =
          printing_tests("import os, time\nfrom lib import calc", {test});
    return files;
  }

  const std::string pytest = python + "-B -m pytest -qs --tb=no -p no:cacheprovider";
  const Files five = files_of(
      {"a: calc.mul()", "b: calc.mul()", "c: calc.mul()", "d: calc.mul()", "e: calc.mul()"});
  const Strings all_five{"a", "b", "c", "d", "e"};
};

TEST_F(Split, GoesByRecordedTimeWithTheFewestJobsThatAreNoLonger) {
  OneStepProject repo(pytest, in_jobs(3) + ", timeout_in_minutes: 10",
                      files_of({"a: calc.mul(); time.sleep(2)", "b: calc.add(); time.sleep(2)",
                                "c: calc.mul(); time.sleep(.5)", "d: calc.mul(); time.sleep(.5)"}));
  EXPECT_EQ(repo.merge("--run-all").sorted(), (Strings{"a", "b", "c", "d"}));
  repo.edit("lib/calc.py", "2", "3");
  EXPECT_EQ(sorted(repo.build().jobs), (Jobs{{"a"}, {"c", "d"}}));
  const yaml::Node step = yaml::parse("out", repo.generate().out)["steps"].items().at(0);
  EXPECT_EQ(step["timeout_in_minutes"].text(), "15");
  EXPECT_EQ(sorted(repo.build("--run-all").jobs), (Jobs{{"a"}, {"b"}, {"c", "d"}}));
  EXPECT_EQ(sorted(repo.build("--shadow").jobs), (Jobs{{"a"}, {"b"}, {"c", "d"}}));
  EXPECT_TRUE(contains(repo.merge().output, "usable; 4 single tests"));
}

TEST_F(Split, RandomSuitesRunEachTestOnce) {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    std::mt19937 random(seed);
    std::map<std::string, std::pair<unsigned, bool>> tests;  // each with its file, and if it fails
    size_t named = 0;
    const auto add_test = [&] { tests[fmt::format("t{}", named++)] = {random() % 7, false}; };
    const auto files = [&] {
      std::map<unsigned, Strings> by_file;
      for (const auto& [name, test] : tests)
        by_file[test.first].push_back(name + (test.second ? ": assert not" : ": assert") +
                                      " calc.value()");
      Files all{{"lib/calc.py", functions({fmt::format("value(): return {}", named)})}};
      for (unsigned file = 0; file < 7; ++file)
        all[fmt::format("tests/test_{}.py", file)] =
            printing_tests("from lib import calc", by_file[file]);
      return all;
    };
    while (tests.size() < 20) add_test();
    OneStepProject repo(pytest, in_jobs(2 + static_cast<int>(random() % 4)), files());
    for (int round = 0; round < 4; ++round) {
      Strings names;
      for (const auto& [name, test] : tests) names.push_back(name);
      const auto build = round % 2 == 0 ? repo.merge("--run-all") : repo.build();
      ASSERT_EQ(build.sorted(), names) << "seed " << seed << ", round " << round << build.output;
      ASSERT_EQ(build.is_red, any(tests, [](auto& test) { return test.second.second; }));
      tests.at(names[random() % names.size()]).second ^= true;
      auto renamed = tests.extract(names[random() % names.size()]);
      renamed.key() = fmt::format("t{}", named++);
      tests.insert(std::move(renamed));
      add_test();
      repo.commit(files());
    }
  }
}

TEST_F(Split, AJobWithNoGoodDecisionLosesNoTest) {
  OneStepProject repo(pytest, in_jobs(2), five);
  repo.merge("--run-all");
  repo.edit("lib/calc.py", "2", "3");
  for (const std::string damage :
       {"rm ../own.json", "truncate -s 900 ../own.json",
        "jq '.steps[0].split.tests |= reverse' ../decision.json > ../own.json",
        "jq 'del(.steps[0].split)' ../decision.json > ../own.json",
        "unset BUILDKITE_PARALLEL_JOB_COUNT", "export BUILDKITE_PARALLEL_JOB=7"}) {
    const auto build = repo.build("--run-all", "", "[ $JOB = 0 ] || " + damage);
    EXPECT_EQ(sorted({build.jobs.at(1)}), Jobs{all_five}) << damage;
    EXPECT_FALSE(build.is_red) << damage;
  }
}

TEST_F(Split, JobsThatDecideByThemselvesAgreeWhateverEvidenceEachHas) {
  OneStepProject repo(pytest, in_jobs(2), five);
  repo.merge("--run-all");
  repo.edit("lib/calc.py", "2", "3");
  const std::string run = "whittle run --step t --base HEAD^ ";
  EXPECT_EQ(repo.must("(" + run + "--shard 0/2 --evidence ../evidence -- " + pytest + "; " + run +
                      "--shard 1/2 -- " + pytest + ") | sed -n 's/.*RAN //p' | sort | xargs"),
            "a b c d e");
}

TEST_F(Split, ATestThatOnlyOneJobCollectsRunsThereOnceThatWasSeen) {
  OneStepProject repo(pytest, in_jobs(2), merged(five, {{"tests/test_own.py", R"(import os, pytest
from lib import calc
@pytest.mark.parametrize("job", [os.environ["JOB"]])
def test_own(job):
    print("RAN", "job" + job)
    calc.mul()
)"}}));
  repo.merge("--run-all");
  for (int build = 0; build < 2; ++build) {
    repo.edit("lib/calc.py", "return 2", "return 2 + 0");
    EXPECT_EQ(repo.merge().sorted(), (Strings{"a", "b", "c", "d", "e", "job0", "job1"}));
  }
}

TEST_F(Split, StandsAsideForAPlugInThatDeals) {
  OneStepProject repo(pytest + " --shard-id $JOB --num-shards 2", in_jobs(2),
                      merged(five, {{"conftest.py", R"(def pytest_addoption(parser):
    parser.addoption("--shard-id", type=int)
    parser.addoption("--num-shards", type=int)
def pytest_collection_modifyitems(config, items):
    items[:] = items[config.option.shard_id :: config.option.num_shards]
)"}}));
  EXPECT_EQ(repo.merge("--run-all").sorted(), all_five);
  repo.edit("lib/calc.py", "2", "3");
  EXPECT_EQ(repo.build().sorted(), all_five);
}

TEST_F(Split, TestsThatHandOnAThingStayTogetherAndInOrder) {
  for (const auto& [write, read] :
       std::map<std::string, std::string>{{"calc.ROWS.append(calc.mul())", "assert calc.ROWS"},
                                          {"open('../made', 'w').write(str(calc.mul()))",
                                           "open('../made').read(); os.remove('../made')"}}) {
    Files files = files_of(
        {"a: time.sleep(.3); " + write, "b: calc.mul()", "c: time.sleep(.3); calc.add(); " + read});
    *files["lib/calc.py"] += "ROWS = []\n";
    OneStepProject repo(pytest, "whittle: {split: true}", files);
    repo.merge("--run-all");
    repo.commit({{kPipelineFile, "- {key: t, command: $$RUN, " + in_jobs(2) + "}\n"}});
    EXPECT_EQ(sorted(repo.merge().jobs), (Jobs{{"a", "c"}, {"b"}})) << write;
    repo.edit("lib/calc.py", "1", "5");
    const auto build = repo.build();
    EXPECT_EQ(build.jobs, (Jobs{{"a", "c"}})) << write;
    EXPECT_FALSE(build.is_red) << build.output;
  }
}

TEST_F(Split, ATestThatFailsWithoutAnotherJobsIsTriedAgainAfterIt) {
  OneStepProject repo(pytest, "whittle: {split: true}",
                      files_of({"a: time.sleep(.3); os.environ['READY'] = '1'",
                                "b: time.sleep(.3); assert os.environ['READY']"}));
  repo.merge("--run-all");
  repo.commit({{kPipelineFile, "- {key: t, command: $$RUN, " + in_jobs(2) + "}\n"}});
  const auto build = repo.build();
  EXPECT_TRUE(has(build.jobs, Strings{"b", "a", "b"})) << build.output;
  EXPECT_FALSE(build.is_red);
}

TEST_F(Split, ATestThatFailsByItsNumbersInANewOrderGetsItsUsualOnes) {
  const auto file = [](const std::string& test) {
    return printing_tests("import random, time\nfrom lib import calc", {test});
  };
  OneStepProject repo(
      pytest, in_jobs(1),
      merged(five, {{"tests/test_a.py", file("a: random.seed(1); time.sleep(.2)")},
                    {"tests/test_b.py", file("b: random.random(); time.sleep(.4)")},
                    {"tests/test_c.py", file("c: assert random.random() == 0.8474337369372327")}}));
  repo.merge("--run-all");
  repo.edit("tests/test_c.py", "assert", "assert calc.add() and");
  const auto build = repo.build();
  ASSERT_EQ(build.jobs.size(), 1U);
  EXPECT_TRUE(join(build.jobs[0], "").starts_with("cabc")) << build.output;
  EXPECT_FALSE(build.is_red);
  repo.edit("tests/test_c.py", "0.847", "0.947");
  EXPECT_TRUE(repo.build().is_red);
}

TEST_F(Split, OnlyAnEditMovesTheNumbersOfLaterTests) {
  const std::string head = "import random\nfrom lib import calc";
  OneStepProject repo(
      pytest, in_jobs(1),
      merged(five, {{"tests/test_a.py",
                     printing_tests(head, {"a: random.seed(1); random.randbytes(4 * calc.add())",
                                           "a2: random.random()"})},
                    {"tests/test_b.py", printing_tests(head, {"b: random.random(); calc.mul()",
                                                              "b2: random.random()"})}}));
  repo.merge("--run-all");
  repo.edit("tests/test_b.py", "calc.mul()", "calc.mul() + 1");
  EXPECT_FALSE(has(repo.build().sorted(), "b2"));
  repo.must("git reset -q --hard HEAD^");
  repo.edit("lib/calc.py", "return 1", "return 3");
  EXPECT_TRUE(has(repo.build().sorted(), "a2"));
}

TEST_F(Split, NewStateRunsTheLeftOutTestsOfEveryJob) {
  Files files = files_of({"a: calc.add(); time.sleep(.3)", "b: calc.add(); time.sleep(.3)",
                          "c: assert not calc.ROWS", "d: assert not calc.ROWS"});
  *files["lib/calc.py"] += "ROWS = []\n";
  OneStepProject repo(pytest, in_jobs(2), files);
  repo.merge("--run-all");
  repo.edit("lib/calc.py", "return 1", "ROWS.append(1)");
  const auto build = repo.build();
  EXPECT_EQ(sorted(build.jobs), (Jobs{{"a", "c", "d"}, {"b", "c", "d"}}));
  EXPECT_TRUE(build.is_red);
}

TEST_F(Split, TheLikeliestToFailGoFirstButNoneOvertakesWithItsState) {
  OneStepProject repo(
      pytest, "whittle: {split: true}",
      files_of({"a: calc.mul(); time.sleep(.5)", "b: calc.mul()", "c: assert calc.mul() == 3",
                "d: calc.mul(); os.environ['LATE'] = '1'"}));
  EXPECT_EQ(repo.merge("--run-all").jobs, (Jobs{{"a", "b", "c", "d"}}));
  repo.commit(files_of({"new: pass"}));
  repo.edit("lib/calc.py", "2", "3");
  EXPECT_EQ(repo.build().jobs, (Jobs{{"new", "c", "b", "a", "d"}}));
}

TEST_F(Split, DealsUnderXdistAndUnittest) {
  OneStepProject workers(python + "-B -m pytest -q -rP -n2 -p no:cacheprovider", in_jobs(2), five);
  const std::string cases = "import unittest\nfrom lib import calc\nclass T(unittest.TestCase):\n";
  Files files{{"lib/calc.py", five.at("lib/calc.py")}, {"tests/__init__.py", ""}};
  for (const std::string& name : all_five)
    files["tests/test_" + name + ".py"] =
        cases + "  def test(self): print('RAN', '" + name + "'); calc.mul()\n";
  OneStepProject plain(python + "-B -m unittest discover -s tests -t .", in_jobs(4), files);
  for (OneStepProject* repo : {&workers, &plain}) {
    const auto first = repo->merge("--run-all");
    repo->edit("lib/calc.py", "2", "3");
    for (const auto& build : {first, repo->build()}) {
      EXPECT_EQ(build.sorted(), all_five) << build.output;
      EXPECT_FALSE(build.is_red) << build.output;
    }
  }
}

TEST(SplitNative, DealsTheTestsOfCTestAndTheCasesOfAProgram) {
  OneStepProject repo("", in_jobs(2),
                      {{"t.cpp", R"(#include <gtest/gtest.h>
#define CASE(suite, name, time) TEST(suite, name) { puts("RAN " #name); usleep(time); }
CASE(One, a, 600000) CASE(One, b, 200000) CASE(One, c, 200000) CASE(Two, d, 200000)
)"},
                       {"CMakeLists.txt", cmake_lists(R"(find_package(GTest)
add_executable(t t.cpp)
target_link_libraries(t GTest::gtest_main)
add_test(NAME cases COMMAND t)
add_test(NAME e COMMAND sh -c "printf 'R\\101N e\\n'")
add_test(NAME f COMMAND sh -c "printf 'R\\101N f\\n'")
)")}});
  repo.must(kCMake);
  for (const auto& [command, names] : std::map<std::string, Strings>{
           {"build/t", {"a", "b", "c", "d"}},
           {"ctest --test-dir build -V", {"a", "b", "c", "d", "e", "f"}}}) {
    repo.must("rm -rf ../evidence");
    repo.command = command;
    for (int build = 0; build < 3; ++build) {
      const auto done = repo.merge("--run-all");
      EXPECT_EQ(done.sorted(), names) << done.output;
      EXPECT_FALSE(done.is_red) << done.output;
      for (const Strings& job : build > 0 ? done.jobs : Jobs())
        EXPECT_NE(has(job, "a"), has(job, "b") && has(job, "c")) << command << done.output;
    }
  }
}

TEST_F(Split, ASecondDecisionKeepsTheFirstsDealOrHasNone) {
  OneStepProject repo(pytest, in_jobs(2), five);
  repo.edit("lib/calc.py", "2", "3");
  repo.must("whittle generate --run-all --save-decision ../first.json");
  repo.merge("--run-all");
  const auto deal_with = [&](const std::string& flags) {
    return parse_json(repo.generate("--run-all --format json " + flags).out)["steps"][0].value(
        "split", Json());
  };
  const Json first = read_json_file(repo.scratch + "/first.json")["steps"][0]["split"];
  EXPECT_NE(deal_with(""), first);
  EXPECT_EQ(deal_with("--first-decision ../first.json"), first);
  EXPECT_EQ(deal_with("--first-decision ../missing.json"), Json());
}

TEST_F(Split, RefusesACommandThatDealsByItself) {
  const Sandbox repo(
      {{kPipelineFile, "- {command: t $$BUILDKITE_PARALLEL_JOB_COUNT, " + in_jobs(2) + "}"}});
  EXPECT_TRUE(contains(repo.generate("--format json").err, "whittle deals the tests"));
}

class SplitWorkflow : public Split {
 protected:
  Files with_job(const std::string& job) const {
    return merged(
        five, {{".whittle.yaml", "pipeline: .github/workflows/ci.yml\njobs: {t: {split: true}}\n"},
               {".github/workflows/ci.yml",
                "{on: [push, pull_request], jobs: {whittle: {runs-on: x, steps: [{uses: "
                "acme/whittle@v3, with: {command: plan}}]}, t: {runs-on: x, " +
                    job + "}}}"}});
  }

  // The tests of both shards of one leg, in a pull request.
  Strings run_shards(const Sandbox& repo, const std::string& second_flags) const {
    Strings names;
    for (const std::string shard : {"1", "2"}) {
      const Result result = repo.shell(fmt::format(
          "GITHUB_ACTIONS=true GITHUB_EVENT_NAME=pull_request GITHUB_JOB=t "
          "GITHUB_WORKFLOW_REF=o/r/.github/workflows/ci.yml@x WHITTLE_MATRIX='{{\"gpu\": \"b\", "
          "\"shard\": {}}}' whittle job --head $(git rev-parse HEAD) --base HEAD^ --repo $PWD {} "
          "-- {}",
          shard, shard == "1" ? "--decision ../decision.json" : second_flags, pytest));
      for (const std::string_view line : lines_of(result.out)) {
        if (contains(line, "RAN ")) names.emplace_back(split(line, " ").back());
      }
    }
    std::ranges::sort(names);
    return names;
  }

  const std::string matrix = "strategy: {matrix: {gpu: [a, b], shard: [1, 2]}}, ";
  const std::string steps = "steps: [{uses: acme/whittle@v3, with: {command: job}}, {run: pytest}]";
};

TEST_F(SplitWorkflow, LegsThatDifferOnlyInTheirShardAreOneStep) {
  for (const bool follows_plan : {true, false}) {
    const Sandbox repo(with_job((follows_plan ? "needs: whittle, " : "") + matrix + steps));
    repo.edit("lib/calc.py", "2", "3");
    EXPECT_EQ(repo.runs(), (Keys{"t (a)", "t (b)"}));
    repo.generate("--format json --save-decision ../decision.json");
    EXPECT_EQ(run_shards(repo, "--decision ../decision.json"), all_five);
    // A shard that missed the plan's decision cannot know its share.
    const Strings without = run_shards(repo, "");
    EXPECT_EQ(Keys(without.begin(), without.end()).size(), 5U);
    EXPECT_EQ(without.size() > 5, follows_plan);
  }
}

TEST_F(SplitWorkflow, RefusesShardsThatAreNotAlike) {
  for (const auto& [job, error] : std::map<std::string, std::string>{
           {steps, "a matrix with a list such as"},
           {matrix + "steps: [{run: 't ${{ matrix.shard }}'}]", "every shard must do the same"}})
    EXPECT_TRUE(contains(Sandbox(with_job(job)).generate("--format json").err, error)) << job;
}

}  // namespace
}  // namespace whittle::test
