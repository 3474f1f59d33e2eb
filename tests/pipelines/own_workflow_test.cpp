// A project's own workflow after `init --workflow`, under act and its artifact server.
#include "base/files.h"
#include "support/act.h"
#include "support/python.h"

namespace whittle::test {
namespace {

// The server that one step starts reads its file only in the next.
constexpr const char* kOwnWorkflow = R"(on: [push, pull_request, merge_group]
defaults: {run: {shell: sh, working-directory: data}}
jobs:
  unit:
    runs-on: ubuntu-latest
    defaults: {run: {shell: "bash -e {0}", working-directory: .}}
    strategy:
      matrix: {mode: [fast, slow]}
    steps:
      - uses: actions/checkout@v6
      - run: |
          mkfifo "$RUNNER_TEMP/ask" "$RUNNER_TEMP/answer"
          setsid -f sh -c 'cat "$RUNNER_TEMP/ask"; cat data/serv?d > "$RUNNER_TEMP/answer"' > /dev/null 2>&1
          sleep 0.3  # act ends what is left in a step's process group
      - run: echo > "$RUNNER_TEMP/ask"; cat "$RUNNER_TEMP/answer"
      - shell: sh
        run: (PYTHON-Bm pytest -q -p no:cacheprovider; echo $? > status) | tail -n 1 >> "$STATE/ran.txt"; read -r s < status; exit $s
        env: {MODE: "${{ matrix.mode }}"}
  notes:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - run: cat n*s >> "$STATE/ran.txt"
)";

class OwnWorkflow : public testing::Test {
 protected:
  void adopt_and_record(const std::string& flags, const std::string& from = "\t",
                        const std::string& to = "") {
    const std::string text =
        replace_all(replace_all(kOwnWorkflow, from, to), "PYTHON", "set +e; " + python);
    repo.write({{".github/workflows/ci.yml", text}});
    record_main(flags);
  }

  void record_main(const std::string& flags) {
    repo.must("whittle init --workflow .github/workflows/ci.yml " + flags);
    repo.base = repo.commit();
    repo.must("git push -q origin main");
    const Result main = repo.act(
        "push", "ci.yml",
        {{"ref", "refs/heads/main"}, {"repository", {{"default_branch", "main"}}}}, act_flags);
    ASSERT_EQ(main.status, 0) << main.out;
    ASSERT_EQ(repo.must("git -C ../origin for-each-ref --format='%(refname)' refs/whittle"),
              "refs/whittle/evidence")
        << main.out;
  }

  // The sorted lines that the jobs left, without pytest's times.
  std::string outcome() const {
    return repo.must("sed 's/ in [0-9.]*s//' ../state/ran.txt | sort");
  }

  Result propose(const std::string& path, const std::string& from, const std::string& to) {
    repo.must("git checkout -q -B topic " + repo.base);
    repo.edit(path, from, to);
    repo.must("git push -qf origin topic");
    return repo.pull_request("ci.yml", act_flags);
  }

  const std::string python = test_python();
  std::string act_flags;
  ActProject repo{{{"calc.py", "def add(): return 1\ndef mul(): return 2\n"},
                   {"test_calc.py",
                    "import calc, os\ndef test_add(): assert calc.add()\ndef test_other(): pass\n"
                    "def test_mode(): assert os.environ['MODE'] == 'fast' or calc.mul()\n"},
                   {"data/served", "one\n"},
                   {"data/notes", "noted\n"}}};
};

TEST_F(OwnWorkflow, GoesThroughTheWholeLoop) {
  ASSERT_NO_FATAL_FAILURE(adopt_and_record(""));
  EXPECT_EQ(outcome(), "3 passed\n3 passed\nnoted");

  Result result = propose("calc.py", "1", "11");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(outcome(), "1 passed, 2 deselected\n1 passed, 2 deselected") << result.out;
  const auto comment = repo.comments().at(0).at("body").get<std::string>();
  EXPECT_TRUE(contains(comment, "whittle skips 1 step and 4 tests")) << comment;

  // Only one leg reaches it. The other starts, and has nothing to do.
  result = propose("calc.py", "2", "0");
  EXPECT_EQ(outcome(), "1 failed, 2 deselected") << result.out;
  EXPECT_TRUE(job_failed(result, "whittle-gate")) << result.out;

  result = propose("data/served", "one", "two");
  EXPECT_EQ(outcome(), "3 passed\n3 passed") << result.out;

  repo.write({{"../broken/whittle", "#!/bin/sh\nexit 70\n"}});
  repo.must("chmod +x ../broken/whittle");
  act_flags = "--env PATH=$PWD/../broken:$PATH";
  result = propose("calc.py", "1", "12");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(outcome(), "3 passed\n3 passed\nnoted") << result.out;
}

TEST_F(OwnWorkflow, DealsTestsToShardsAndALaterPushRunsOnlyWhatItAffects) {
  repo.write(
      {{".whittle.yaml", "pipeline: [.github/workflows/ci.yml]\njobs: {unit: {split: true}}\n"},
       {"test_calc.py", "import calc\ndef test_add(): assert calc.add()\n"},
       {"test_more.py", "import calc\ndef test_mul(): assert calc.mul()\n"}});
  ASSERT_NO_FATAL_FAILURE(
      adopt_and_record("", "mode: [fast, slow]", "mode: [fast], shard: [1, 2]"));
  const auto passed = [&] {
    return repo.must("awk '$2 ~ /^passed/ {n += $1} END {print n}' ../state/ran.txt");
  };
  EXPECT_EQ(passed(), "2");
  Result result = propose("calc.py", "1", "11");
  EXPECT_EQ(passed(), "1") << result.out;
  repo.must("cp -r ../state/uploads ../state/earlier");
  repo.edit("calc.py", "2", "22");
  repo.must("git push -q origin topic");
  result = repo.pull_request("ci.yml");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(passed(), "1") << result.out;
}

TEST_F(OwnWorkflow, APublishedActionDecidesInTheJobForLegsThatOnlyARunCanTell) {
  act_flags =
      "--local-repository acme/whittle@v2=$PWD/../action --env GIT_CONFIG_COUNT=1 --env "
      "GIT_CONFIG_KEY_0=url.file://.insteadOf --env GIT_CONFIG_VALUE_0=https://github.com/";
  repo.must("mkdir ../action; cp -r " WHITTLE_SOURCE "/action.yml " WHITTLE_SOURCE
            "/pipelines ../action");
  ASSERT_NO_FATAL_FAILURE(
      adopt_and_record("--in-job --action acme/whittle@v2", "[fast, slow]",
                       R"x('${{ fromJSON(vars.MODES || ''["fast", "slow"]'') }}')x"));
  const Result result = propose("calc.py", "2", "22");
  EXPECT_EQ(result.status, 0) << result.out;
  EXPECT_EQ(outcome(), "1 passed, 2 deselected") << result.out;
}

TEST_F(OwnWorkflow, AMapDecidesTheRestOfItsJobAndTheJobsAfterIt) {
  const std::string start =
      "    runs-on: ubuntu-latest\n    steps:\n      - uses: actions/checkout@v6\n";
  const std::string map =
      "      - {id: map, uses: ./.whittle/github/action, with: {command: map, build-dir: build}}\n";
  repo.write({{".gitignore", "build\n"},
              {"p.c", "int main(int n, char** v) { return n * N > (N == 1 ? 4 : 5); }\n"},
              {"Makefile",
               "all:\n\tmkdir -p build; cc -DN=1 -c p.c -o build/a.o; cc build/a.o -o "
               "build/a\n\tcc -DN=2+4 p.c -o build/b\n"},
              {".github/workflows/ci.yml",
               "on: [push, pull_request]\njobs:\n  both:\n" + start + "      - run: make\n" + map +
                   "      - run: echo a >> \"$STATE/ran.txt\"; build/a\n"
                   "  make:\n    outputs: {skip: '${{ steps.map.outputs.skip }}'}\n" +
                   start + "      - run: make; cp build/b \"$STATE\"\n" + map +
                   "  after:\n    needs: make\n    if: \"!contains(needs.make.outputs.skip, ' "
                   "after ')\"\n" +
                   start + "      - run: echo b >> \"$STATE/ran.txt\"; \"$STATE/b\" || true\n"},
              {".whittle.yaml", "pipeline: [.github/workflows/ci.yml]\n"}});
  ASSERT_NO_FATAL_FAILURE(record_main(""));
  Result result = propose("Makefile", "N=2+4", "N=2");
  EXPECT_EQ(outcome(), "b") << result.out;
  result = propose("p.c", "? 4", "? 0");
  EXPECT_EQ(outcome(), "a") << result.out;
  EXPECT_TRUE(job_failed(result, "whittle-gate")) << result.out;
}

TEST_F(OwnWorkflow, AJobThatFailedOnMainIsUploadedAndRunsAgain) {
  repo.write({{".github/workflows/ci.yml",
               "on: [push, pull_request]\njobs:\n  bad:\n    runs-on: ubuntu-latest\n    steps:\n"
               "      - uses: actions/checkout@v6\n      - run: exit 1\n"}});
  repo.must("whittle init --workflow .github/workflows/ci.yml --in-job");
  repo.base = repo.commit();
  repo.must("git push -q origin main");
  const Result main = repo.act("push", "ci.yml", {{"ref", "refs/heads/main"}});
  repo.must("git fetch -q origin refs/whittle/evidence:refs/whittle/evidence");
  repo.commit();
  EXPECT_EQ(repo.decide().steps.at(0).status.code(), "job-failed") << main.out;
}

}  // namespace
}  // namespace whittle::test
