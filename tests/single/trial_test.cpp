// `whittle try`.
#include <fmt/core.h>

#include "base/files.h"
#include "base/json.h"
#include "support/built.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

class Try : public PythonTest {
 protected:
  Sandbox repo{{{"calc.py", functions({"add(): return 1", "mul(): return 2"})},
                {"uv.lock", "1"},
                {"test_a.py",
                 "import calc\n" + functions({"test_add(): calc.add()", "test_mul(): calc.mul()",
                                              "test_one(): pass", "test_two(): pass"})}}};
  std::string command = " -- " + python + "-m pytest";
};

TEST_F(Try, EstimatesEachCommitAndLeavesTheCheckoutAlone) {
  repo.edit("calc.py", "1", "11");
  repo.commit({{"README.md", "x"}, {".github/workflows/ci.yml", "on: push"}});
  repo.commit({{"uv.lock", "2"}});
  repo.edit("calc.py", "2", "22");
  repo.must(
      "git commit -q --amend -m '<script>'; echo '# mine' >> calc.py; git add calc.py; echo > new");
  const std::string state = "git status --porcelain --ignored; git for-each-ref; git stash list";
  const std::string before = repo.must(state);
  const Result result = repo.shell("whittle try" + command);
  EXPECT_TRUE(
      result.out.starts_with("An estimate: the last 4 commits would have run 37.5% of the tests"))
      << result.out << result.err;
  for (const char* part :
       {"Without the 1 commit that changed dependencies: 16.7%", "25.0% in 1 commit", "uv.lock"})
    EXPECT_TRUE(contains(result.out, part)) << result.out;
  EXPECT_TRUE(contains(result.err, "4 passed") && contains(result.err, "judged 4 of 4"));
  EXPECT_EQ(repo.must(state), before);
  const std::string page = read_file(repo.root + "/.git/whittle/try.html");
  EXPECT_TRUE(contains(page, "<svg") && contains(page, "&#60;script") &&
              !contains(page, "<script"));
}

TEST_F(Try, OutlivesAFailingTestButNotAFailingCommand) {
  repo.edit("test_a.py", "pass", "assert False");
  repo.edit("calc.py", "1", "11");
  const Json answer = parse_json(repo.must("whittle try --commits 1 --format json" + command));
  EXPECT_EQ(answer["test_share"], 0.25);
  const Result failed = repo.shell("whittle try -- false");
  EXPECT_EQ(failed.status, 1);
  EXPECT_TRUE(contains(failed.err, "try again once it passes")) << failed.err;
  EXPECT_EQ(repo.shell("whittle try -- no-such-program").status, 127);
  repo.commit({{"README.md", "x"}});
  EXPECT_TRUE(contains(repo.must("whittle try --commits 2 -- cat calc.py"),
                       "would have run for 50.0% of the last 2 commits"));
}

TEST_F(Try, SaysWhatMadeEachCommitRun) {
  repo.edit("calc.py", "1", "11");
  Files many{{"uv.lock", "2"}};
  for (int i = 0; i < 12; ++i) many[fmt::format("part{}/Makefile", i)] = "all:\n";
  repo.commit(many);
  const Json commits = parse_json(repo.must("whittle try --format json" + command))["commits"];
  EXPECT_EQ(commits[0]["reason"], "calc.py: entered add");
  EXPECT_EQ(commits[0]["new_dependencies"], false);
  EXPECT_EQ(commits[1]["new_dependencies"], true);
}

TEST_F(Try, JudgesItsKeptRecordingAgainAndShowsTheFloor) {
  repo.edit("calc.py", "1", "11");
  EXPECT_TRUE(contains(repo.shell("whittle try").err, "has no recording to judge again"));
  const Json first = parse_json(repo.must("whittle try --format json" + command));
  repo.must("rm test_a.py");
  const Json again = parse_json(repo.must("whittle try --format json"));
  EXPECT_EQ(again["commits"], first["commits"]);
  EXPECT_GT(again["floor_share"], 0);
  EXPECT_LE(again["floor_share"], again["time_share"]);
  repo.must("mkdir -p ../mine/evidence");
  EXPECT_TRUE(
      contains(repo.shell("whittle try --keep ../mine" + command).err, "has files of its own"));
}

TEST_F(Try, LetsExplainAnswerWithNoConfig) {
  repo.edit("calc.py", "1", "11");
  repo.must("whittle try" + command);
  EXPECT_FALSE(contains(repo.must("whittle explain test_a.py::test_add"), "runs in"));
  repo.must("sed -i s/11/12/ calc.py");
  const std::string said = repo.must("whittle explain test_a.py::test_add");
  EXPECT_TRUE(contains(said, "runs in tests: calc.py: entered add")) << said;
}

TEST_F(Try, SoDoesTest) {
  repo.must("whittle test" + command + "; sed -i s/1/12/ calc.py");
  const std::string said = repo.must("whittle explain test_a.py::test_add");
  EXPECT_TRUE(contains(said, "runs in tests: calc.py: entered add")) << said;
}

TEST_F(Try, LeavesOutAnEditOfWhatHasSinceGoneAndSaysSo) {
  repo.commit({{"README.md", "x"}});
  repo.edit("calc.py", "1", "11");
  const std::string kept = repo.edit("calc.py", "2", "22");
  repo.must(R"(sed -i "s/\badd\b/plus/g" calc.py test_a.py; git rm -q README.md)");
  repo.commit();
  const Json answer = parse_json(repo.must("whittle try --format json" + command));
  EXPECT_EQ(answer["commits_left_out"], 1);
  ASSERT_EQ(answer["commits"].size(), 4U);
  EXPECT_EQ(answer["commits"][3]["counted"], false);
  EXPECT_GE(answer["commits"][3]["test_share"], answer["test_share"]);
  EXPECT_EQ(answer["commits"][1]["commit"], kept);
  EXPECT_EQ(answer["commits"][1]["test_share"], 0.25);
  repo.must("git mv calc.py sums.py; sed -i s/calc/sums/ test_a.py");
  repo.commit();
  const std::string said = repo.must("whittle try" + command);
  EXPECT_TRUE(said.starts_with("An estimate: 2 of the last 5 commits") &&
              contains(said, "Not counted: 3 commits"))
      << said;
}

TEST(TryCompiled, LeavesOutAnEditOfAFunctionThatWasRenamed) {
  const Sandbox repo(
      {{".gitignore", "build\n"},
       {"CMakeLists.txt", cmake_lists("add_executable(a a.c)\nadd_test(a a)\n")},
       {"a.c",
        "int old(int n) { return n == 11; }\nint main(int n, char** v) { return old(n); }\n"}});
  repo.edit("a.c", "11", "12");
  repo.must("sed -i s/old/new/ a.c");
  repo.commit();
  repo.must(kCMake);
  const Json answer = parse_json(
      repo.must("whittle try --format json --build-seconds 0 -- ctest --test-dir build"));
  for (const Json& commit : answer["commits"]) EXPECT_EQ(commit["test_share"], 1);
}

TEST(TryCompiled, FindsAndMapsTheBuild) {
  const Sandbox repo(
      {{".gitignore", "build\n"},
       {"CMakeLists.txt",
        cmake_lists(
            "foreach(t a b)\nadd_executable(${t} ${t}.c)\nadd_test(${t} ${t})\nendforeach()\n")},
       {"a.c", "int main(int n, char** v) { return n == 11; }\n"},
       {"b.c", "int main(void) { return 0; }\n"}});
  repo.edit("a.c", "11", "12");
  repo.commit({{"other.cu", "__global__ void k() {}\n"}});
  repo.must(kCMake);
  for (const std::string flag : {"", "--build-seconds 0"})
    EXPECT_EQ(parse_json(repo.must("whittle try --format json " + flag +
                                   " -- ctest --test-dir build"))["test_share"],
              0.25)
        << flag;
}

TEST(TryCompiled, ChargesAScriptOnlyToTheTestThatRunsIt) {
  const Sandbox repo(
      {{".gitignore", "build\n"},
       {"CMakeLists.txt",
        cmake_lists("add_executable(t t.c)\nadd_test(a t)\nadd_test(b sh ../used.sh)\n")},
       {"t.c", "int main(void) { return 0; }\n"},
       {"used.sh", "# 1\n"},
       {"lint.sh", "# 1\n"},
       {"tools/release.py", "x = 1\n"}});
  repo.commit({{"lint.sh", "# 2\n"}, {"tools/release.py", "x = 2\n"}});
  repo.edit("used.sh", "1", "2");
  repo.must("cmake -B build && cmake --build build");
  const Json commits =
      parse_json(repo.must("whittle try --format json -- ctest --test-dir build"))["commits"];
  EXPECT_EQ(commits[0]["test_share"], 0) << commits[0];
  EXPECT_EQ(commits[1]["test_share"], 0.5) << commits[1];
}

TEST(TryCompiled, KeepsACaseThatOnlySharesStateOutOfTheFloor) {
  const Sandbox repo({{".gitignore", "build\n"},
                      {"CMakeLists.txt",
                       cmake_lists("find_package(GTest)\nadd_executable(t t.cpp)\n"
                                   "target_link_libraries(t GTest::gtest_main)\nadd_test(t t)\n")},
                      {"t.cpp", R"(#include <gtest/gtest.h>
int total;
void fill() { total = 11; }
TEST(A, Fills) { fill(); }
TEST(A, Reads) { EXPECT_GT(total, 0); usleep(200000); }
)"}});
  repo.edit("t.cpp", "11", "12");
  repo.must(kCMake);
  const Json commit =
      parse_json(repo.must("whittle try --format json -- ctest --test-dir build"))["commits"][0];
  EXPECT_EQ(commit["time_share"], 1);
  EXPECT_LT(commit["floor_share"], 0.5);
  EXPECT_TRUE(contains(commit.value("reason", ""), "depends on A.Fills, which entered")) << commit;
}

TEST(TryCompiled, ComparesTheBuildsOfPastCommits) {
  const Sandbox repo(
      {{".gitignore", "build\n"},
       {"CMakeLists.txt", cmake_lists("add_executable(t t.c)\nadd_test(a t)\nadd_test(b t b)\n"
                                      "target_compile_definitions(t PRIVATE N=${N})\n")},
       {"t.c",
        "#include <stdio.h>\nint a(void) { return N - 5; }\nint b(void) { return fflush(0); }\n"
        "int main(int n, char** v) { return n == 1 ? a() : b(); }\n"}});
  repo.edit("t.c", "int a(", "#include <string.h>\nint a(");
  repo.edit("CMakeLists.txt", "add_test(a", "# why\nadd_test(a");
  repo.edit("t.c", "fflush(0)", "fflush(stdout)");
  repo.must("cmake -B build -G Ninja -DN=5 && ninja -C build");
  const auto shares = [&](const std::string& words) {
    std::multiset<double> all;
    const Json answer = parse_json(repo.must("whittle try --format json " + words));
    for (const Json& commit : answer["commits"]) all.insert(commit["test_share"].get<double>());
    return all;
  };
  EXPECT_EQ(shares("-- ctest --test-dir build"), (std::multiset<double>{0, 0, 0.5}));
  const Json again = parse_json(repo.must("whittle try --format json"));
  EXPECT_GT(again["floor_share"], 0);
  EXPECT_EQ(again["floor_share"], again["time_share"]);
  EXPECT_EQ(repo.must("git status --porcelain; ls .git/whittle/try | grep -c clone || :"), "0");
  EXPECT_EQ(shares("--build-seconds 0 -- ctest --test-dir build").count(1), 3U);
}

}  // namespace
}  // namespace whittle::test
