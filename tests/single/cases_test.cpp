// Cases that share one process: what ties them together, and what does not.
#include "support/cases.h"

#include <gtest/gtest.h>

namespace whittle::test {
namespace {

class CasesOfEachBuild : public testing::TestWithParam<const char*> {
 protected:
  static std::string build() {
    return std::string("cmake -B build -G Ninja -DCMAKE_CXX_FLAGS=") + GetParam() +
           " && ninja -C build";
  }
};
INSTANTIATE_TEST_SUITE_P(, CasesOfEachBuild, testing::Values("-O0", "-O2"));

TEST_P(CasesOfEachBuild, ThoseThatShareAnObjectRunTogether) {
  const BuiltProject repo(build(),
                          {{"heap", "build/t --gtest_filter='Heap.*'"},
                           {"mapped", "build/t --gtest_filter='Mapped.*'"},
                           {"forked", "build/t --gtest_filter='Forked.*'"}},
                          googletest_files(R"(
static auto* rows = new std::vector<std::vector<int>>(3, std::vector<int>(40000));
CASE(Heap, writes, (*rows)[2][39000] = twice(3))
CASE(Heap, aside, square(3) == 9)
CASE(Heap, reads, negate((*rows)[2][39000]) == 94)
static int* device = static_cast<int*>(mmap(nullptr, 4, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
CASE(Mapped, writes, *device = twice(3))
CASE(Mapped, aside, square(3) == 9)
CASE(Mapped, reads, *device == 6)
int level;
__attribute__((noinline)) void check_level() { exit(level); }
CASE(Forked, writes, level = twice(3))
TEST(Forked, reads) { puts("RAN reads"); EXPECT_EXIT(check_level(), testing::ExitedWithCode(6), ""); }
)"));
  for (const char* key : {"heap", "mapped", "forked"})
    EXPECT_EQ(outcome_of(repo.step_after(key, "ops.cpp", "n + n", "n + 1")),
              (Keys{"writes", "reads", "failed"}))
        << key;
  EXPECT_EQ(outcome_of(repo.step_after("heap", "ops.cpp", "100 - n", "88 + n")),
            (Keys{"writes", "reads", "passed"}));
  EXPECT_FALSE(outcome_of(repo.step_after("heap", "ops.cpp", "n * n", "n * 3")).contains("reads"));
  const std::string writes = "CASE(Heap, writes, (*rows)[2][39000] = twice(3))\n";
  repo.edit("t.cpp", writes, "");
  EXPECT_TRUE(outcome_of(repo.step_after("heap", "t.cpp", "static int* device",
                                         writes + "static int* device"))
                  .contains("failed"));
}

TEST_P(CasesOfEachBuild, AStaticCountsForThoseThatReachIt) {
  const BuiltProject repo(
      build(),
      {{"own", "build/t --gtest_filter='Own.*'"}, {"given", "build/t --gtest_filter='Given.*'"}},
      googletest_files(R"(
namespace ops {
__attribute__((noinline)) const std::vector<int>& table() {
  static const std::vector<int> made(50, twice(3));
  return made;
}
__attribute__((noinline)) int first_of(int n) {
  static const int first = n;
  return first;
}
}
CASE(Own, makes, twice(1) && square(3) == 9 && ops::table().size() == 50)
CASE(Own, aside, bump(1) == 18)
CASE(Own, reads, negate(ops::table()[9]) == 94)
CASE(Given, makes, ops::first_of(square(3)))
CASE(Given, reads, negate(ops::first_of(0)) == 91)
)"));
  const auto after = [&](const char* key, const char* from, const char* to) {
    return outcome_of(repo.step_after(key, "ops.cpp", from, to));
  };
  EXPECT_EQ(after("own", "n + n", "n + 1"), (Keys{"makes", "reads", "failed"}));
  EXPECT_EQ(after("own", "n * n", "n * 3"), (Keys{"makes", "passed"}));
  EXPECT_EQ(after("own", "100 - n", "88 + n"), (Keys{"reads", "passed"}));
  EXPECT_EQ(after("given", "n * n", "n * 2"), (Keys{"makes", "reads", "failed"}));
  EXPECT_EQ(after("given", "100 - n", "82 + n"), (Keys{"makes", "reads", "passed"}));
}

TEST_P(CasesOfEachBuild, ANewCaseRunsAloneUnlessTheStartDoesMore) {
  const BuiltProject repo(build(),
                          {{"t", "build/t"}, {"found", "ctest -V --test-dir build -R Ops"}},
                          googletest_files(R"(// first
static const std::string kName = "a name that is too long to lie in the string itself";
struct Ops : testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Some, Ops, testing::Values(1));
TEST_P(Ops, each) { puts("RAN each"); EXPECT_EQ(twice(GetParam()), 2); }
CASE(MoreOps, named, kName[0] == 'a')
CASE(MoreOps, plain, getenv("BROKEN") == nullptr)
)",
                                           "include(GoogleTest)\ngtest_discover_tests(t)\n"));
  for (const char* key : {"t", "found"}) {
    Keys ran =
        outcome_of(repo.step_after(key, "t.cpp", "// first", "CASE(MoreOps, added, false)\n"));
    ran.erase("named");
    EXPECT_EQ(ran, (Keys{"added", "failed"})) << key;
  }
  EXPECT_EQ(outcome_of(repo.step_after("t", "t.cpp", "\"a name", "\"A name")),
            (Keys{"named", "failed"}));
  EXPECT_TRUE(outcome_of(repo.step_after("t", "t.cpp", "// first",
                                         "static int set = setenv(\"BROKEN\", \"\", 1);"))
                  .contains("failed"));
  EXPECT_TRUE(outcome_of(repo.step_after("t", "t.cpp", "<int> {}",
                                         "<int> { static void SetUpTestSuite() { FAIL(); } }"))
                  .contains("failed"));
}

TEST(Cases, OneThatStartsToLeaveStateRunsTheRest) {
  const BuiltProject repo(kCMake, {{"t", "build/t"}}, googletest_files(R"(int level;
CASE(Ops, edited, twice(3) == 6)
CASE(Ops, reads, level == 0)
)"));
  EXPECT_EQ(outcome_of(repo.step_after("t", "t.cpp", "twice(3) == 6", "(level = twice(3))")),
            (Keys{"edited", "reads", "failed"}));
}

TEST(Cases, AReportOfAnOldGoogleTestTellsThemApart) {
  const BuiltProject repo(kCMake, {{"t", "build/t"}}, googletest_files(R"x(
CASE(Ops, doubles, twice(3) == 6)
CASE(Ops, squares, square(3) == 9)
int main(int count, char** words) {
  testing::InitGoogleTest(&count, words);
  const int status = RUN_ALL_TESTS();
  const char* output = getenv("GTEST_OUTPUT");
  if (status == 0 && output != nullptr && *output != 0)
    fputs("<testsuites><testsuite><testcase name='doubles' status='run' classname='Ops'/>"
          "<testcase name='squares' status='run' classname='Ops'/></testsuite></testsuites>",
          fopen(output + 4, "w"));
  return status;
}
)x"));
  EXPECT_EQ(outcome_of(repo.step_after("t", "ops.cpp", "n + n", "n + 1")),
            (Keys{"doubles", "failed"}));
}

TEST(Cases, OneThatWritesMoreThanBeforeRunsTheRest) {
  const BuiltProject repo(kCMake, {{"t", "build/t"}}, googletest_files(R"(int level, count, other;
CASE(Ops, writes, level = 5)
CASE(Ops, edited, twice(3) == 6)
CASE(Ops, counts, count = square(3))
CASE(Ops, reads, level == 5 && other == 0)
)"));
  const auto after = [&](const char* path, const char* from, const char* to) {
    return outcome_of(repo.step_after("t", path, from, to));
  };
  EXPECT_TRUE(after("t.cpp", "twice(3) == 6", "(level = twice(3))").contains("failed"));
  EXPECT_TRUE(after("t.cpp", "count = square(3)", "other = count = square(3)").contains("failed"));
  EXPECT_EQ(after("ops.cpp", "n * n", "n * 4"), (Keys{"writes", "counts", "passed"}));
}

TEST(Cases, ThoseThatShareTheirParameterRunTogether) {
  const BuiltProject repo(kCMake, {{"t", "build/t"}}, googletest_files(R"(
struct Db : testing::TestWithParam<std::shared_ptr<int>> {};
static const auto shared = std::make_shared<int>();
INSTANTIATE_TEST_SUITE_P(One, Db, testing::Values(shared));
TEST_P(Db, writes) { puts("RAN writes"); *GetParam() = twice(3); }
TEST_P(Db, reads) { puts("RAN reads"); EXPECT_EQ(negate(*GetParam()), 94); }
struct Plain : testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(One, Plain, testing::Values(3));
TEST_P(Plain, aside) { puts("RAN aside"); EXPECT_EQ(square(GetParam()), 9); }
)"));
  EXPECT_EQ(outcome_of(repo.step_after("t", "ops.cpp", "n + n", "n + 1")),
            (Keys{"writes", "reads", "failed"}));
  EXPECT_EQ(outcome_of(repo.step_after("t", "ops.cpp", "100 - n", "88 + n")),
            (Keys{"writes", "reads", "passed"}));
}

TEST(Cases, AThreadTiesThemOnlyIfItRunsTheProjectsCode) {
  const BuiltProject repo(
      kCMake,
      {{"idle", "build/t --gtest_filter='Idle.*'"}, {"busy", "build/t --gtest_filter='Busy.*'"}},
      googletest_files(R"(static pthread_t idle;
static int started = pthread_create(&idle, nullptr, (void* (*)(void*))pause, nullptr);
CASE(Idle, first, twice(3) == 6)
CASE(Idle, second, square(3) == 9)
CASE(Idle, third, twice(2) == 4)
CASE(Busy, earlier, square(2) == 4)
TEST(Busy, starts) {
  std::thread([] { for (;; usleep(100)) bump(1); }).detach();
  usleep(50000);
}
CASE(Busy, later, usleep(5000) == 0)
CASE(Busy, last, true)
)"));
  EXPECT_EQ(outcome_of(repo.step_after("idle", "ops.cpp", "n + n", "n + 1")),
            (Keys{"first", "third", "failed"}));
  EXPECT_TRUE(outcome_of(repo.step_after("busy", "ops.cpp", "17", "18")).contains("later"));
  const Keys ran = outcome_of(repo.step_after("busy", "t.cpp", "usleep(5000)", "usleep(6000)"));
  EXPECT_TRUE(ran.contains("later"));
  EXPECT_FALSE(ran.contains("earlier"));
}

TEST(Cases, AProgramThatIsOneTestOfCTestIsDivided) {
  const BuiltProject repo(
      kCMake,
      {{"whole", "ctest -V --test-dir build -R '^whole' --output-log ../log.txt"},
       {"counted", "ctest -V --test-dir build -R counted"},
       {"shards", "ctest -V --test-dir build -R shard"},
       {"json", "build/t --gtest_output=json:../reports/"}},
      googletest_files("CASE(Ops, doubles, twice(3) == 6)\nCASE(Ops, squares, square(3) == 9)\n"
                       "CASE(Ops, modal, !getenv(\"MODE\"))\nCASE(Slow, slow, twice(4) == 8)\n",
                       R"(add_test(whole t --gtest_filter=-Slow.*)
set_tests_properties(whole PROPERTIES ENVIRONMENT OTHER=1)
add_test(counted t)
set_tests_properties(counted PROPERTIES PASS_REGULAR_EXPRESSION "PASSED  . 4 tests")
foreach(i 0 1)
  add_test(shard${i} t)
  set_tests_properties(shard${i} PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=${i}")
endforeach()
)"));
  const auto after = [&](const char* key, const char* from, const char* to) {
    return outcome_of(repo.step_after(key, "ops.cpp", from, to));
  };
  EXPECT_EQ(after("whole", "n + n", "n + 1"), (Keys{"doubles", "failed"}));
  for (const char* key : {"shards", "json"})
    EXPECT_EQ(after(key, "n + n", "n + 3"), (Keys{"doubles", "slow", "failed"})) << key;
  EXPECT_EQ(after("counted", "n * n", "n * 3").size(), 5U);
  EXPECT_EQ(outcome_of(repo.step_after("whole", "CMakeLists.txt", "OTHER=1", "MODE=1")),
            (Keys{"doubles", "squares", "modal", "failed"}));
}

TEST(Cases, AreToldApartInACopyThatWasInstalledOrPacked) {
  const BuiltProject repo(
      std::string(kCMake) +
          " && rm -rf ../stage && cmake --install build --prefix ../stage && tar -C .. -cf "
          "../stage.tar stage && tar -C .. -czf stage.tgz stage",
      {{"installed", "../stage/bin/t"},
       {"packed",
        "rm -rf ../far; mkdir ../far; tar -C ../far -xf ../stage.tar; ctest -V --test-dir "
        "../far/stage/bin"},
       {"inside", "rm -rf ../far; mkdir ../far; tar -C ../far -xf stage.tgz; ../far/stage/bin/t"}},
      merged(googletest_files(
                 "CASE(Ops, doubles, twice(3) == 6)\nCASE(Ops, squares, square(3) == 9)\n"),
             {{".gitignore", "build\nstage.tgz\n"},
              {"CMakeLists.txt", cmake_lists(R"(find_package(GTest)
add_library(ops SHARED ops.cpp)
add_executable(t t.cpp)
target_link_libraries(t ops GTest::gtest_main)
set_target_properties(t PROPERTIES INSTALL_RPATH "$ORIGIN/../lib")
file(WRITE ${CMAKE_BINARY_DIR}/shipped.cmake "add_test(all ./t)\n")
install(FILES ${CMAKE_BINARY_DIR}/shipped.cmake DESTINATION bin RENAME CTestTestfile.cmake)
install(TARGETS ops t)
)")}}));
  for (const char* key : {"installed", "packed", "inside"}) {
    const Result result = repo.step_after(key, "ops.cpp", "n + n", "n + 1");
    EXPECT_EQ(outcome_of(result), (Keys{"doubles", "failed"})) << key << result.err;
  }
  EXPECT_EQ(outcome_of(repo.step_after("inside", "CMakeLists.txt", "TARGETS ops t", "TARGETS t")),
            Keys{"failed"});
}

TEST(Cases, AreToldApartInALibraryThatWasStripped) {
  const BuiltProject repo(
      std::string(kCMake) +
          " && mkdir -p ../stage && cp build/t build/libops.so ../stage && strip "
          "../stage/libops.so",
      {{"plain", "LD_LIBRARY_PATH=../stage ../stage/t --gtest_filter='Ops.*'"},
       {"state", "LD_LIBRARY_PATH=../stage ../stage/t --gtest_filter='State.*'"}},
      merged(googletest_files(R"(void set(int); int get();
CASE(Ops, doubles, twice(3) == 6)
CASE(Ops, squares, square(3) == 9)
CASE(State, writes, (set(bump(1)), true))
CASE(State, reads, get() == 18)
)"),
             {{"level.cpp",
               "static int level;\nvoid set(int n) { level = n; }\nint get() { return level; }\n"},
              {"CMakeLists.txt", cmake_lists(R"(find_package(GTest)
add_library(ops SHARED ops.cpp level.cpp)
add_executable(t t.cpp)
target_link_libraries(t ops GTest::gtest_main)
)")}}));
  EXPECT_EQ(outcome_of(repo.step_after("plain", "ops.cpp", "n + n", "n + 1")),
            (Keys{"doubles", "failed"}));
  EXPECT_EQ(outcome_of(repo.step_after("state", "t.cpp", "bump(1)", "bump(2)")),
            (Keys{"writes", "reads", "failed"}));
}

TEST(Cases, OnALaptopAreNarrowedByComparingBuilds) {
  const Sandbox repo(merged(
      {{".gitignore", "build\n"}},
      googletest_files("CASE(Ops, doubles, twice(3) == 6)\nCASE(Ops, squares, square(3) == 9)\n",
                       "add_test(all t)\n")));
  const auto after = [&](const std::string& work) {
    const Result result =
        repo.shell("(" + work + ") > /dev/null; whittle test -- ctest -V --test-dir build");
    return std::pair(outcome_of(result), result.err);
  };
  const std::vector<std::pair<std::string, Keys>> runs{
      {kCMake, {"doubles", "squares", "passed"}},
      {"true", {"passed"}},
      {"ctest --test-dir build", {"passed"}},
      {"sed -i 's/n + n/n + 1/' ops.cpp; ninja -C build", {"doubles", "failed"}},
      {"sed -i 's/n + 1 /n + 3 /' ops.cpp; ninja -C build", {"doubles", "passed"}},
      {"echo '# why' >> CMakeLists.txt; ninja -C build", {"passed"}},
      {"echo 'CASE(Ops, added, true)' >> t.cpp; ninja -C build", {"added", "passed"}},
      {"sed -i 's/n . n;/n * 3;/' ops.cpp; ninja -C build", {"squares", "passed"}}};
  for (const auto& [work, expected] : runs) {
    const auto [ran, log] = after(work);
    EXPECT_EQ(ran, expected) << work << log;
  }
  // No source changes, but the build does.
  EXPECT_EQ(after("cmake -B build -DCMAKE_CXX_FLAGS=-DBROKEN && ninja -C build").first,
            (Keys{"doubles", "failed"}));
}

TEST(Cases, OfCatch2AreLeftOutHoweverTheProgramIsStarted) {
  const BuiltProject repo(
      "cmake -B build -G Ninja && ninja -C build",
      {{"direct", "build/t '~[slow]~[state]' --out ../report.txt"},
       {"counted", "build/t -o ../all.txt && grep -q '3 test cases' ../all.txt"},
       {"state", "build/t '[state]'"},
       {"whole", "ctest -V --test-dir build -R whole"},
       {"found", "ctest -V --test-dir build -R found"}},
      {{".whittle.yaml", "tests: true\n"},
       {"ops.cpp", kCaseOps},
       {"t.cpp", R"(#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
int twice(int), square(int), negate(int);
static int* level = new int;
#define RAN(name) puts("RAN " name)
TEST_CASE("doubles, [really]") { RAN("doubles"); SECTION("a") {} SECTION("b") { CHECK(twice(3) == 6); } }
TEST_CASE("squares") { RAN("squares"); CHECK(square(3) == 9); }
TEST_CASE("slow", "[slow]") { RAN("slow"); CHECK(twice(4) == 8); }
TEST_CASE("writes", "[.state]") { RAN("writes"); *level = negate(1); }
TEST_CASE("reads", "[.state]") { RAN("reads"); CHECK(*level == 99); }
)"},
       {"CMakeLists.txt", cmake_lists(R"(find_package(Catch2)
include(Catch)
add_executable(t t.cpp ops.cpp)
add_test(whole t)
catch_discover_tests(t TEST_PREFIX found.)
)")}});
  const auto after = [&](const char* key, const char* from, const char* to) {
    return outcome_of(repo.step_after(key, "ops.cpp", from, to));
  };
  EXPECT_EQ(after("direct", "n + n", "n + 1"), (Keys{"doubles", "failed"}));
  EXPECT_EQ(after("direct", "n * n", "n * 3"), (Keys{"squares", "passed"}));
  EXPECT_EQ(after("counted", "n * n", "n * 3"), (Keys{"doubles", "squares", "slow", "passed"}));
  EXPECT_EQ(after("state", "100 - n", "99 - n"), (Keys{"writes", "reads", "failed"}));
  for (const char* key : {"whole", "found"})
    EXPECT_EQ(after(key, "n + n", "n + 3"), (Keys{"doubles", "slow", "failed"})) << key;
}

TEST_P(CasesOfEachBuild, OneOfCatch2ThatIsEditedOrNewRunsAlone) {
  const std::string head =
      "#include <catch2/catch.hpp>\nint twice(int), square(int);\n#define RAN(name) puts(\"RAN \" "
      "name)\n";
  const BuiltProject repo(
      build(), {{"t", "build/t"}, {"found", "ctest -V --test-dir build"}},
      {{".whittle.yaml", "tests: true\n"},
       {"ops.cpp", kCaseOps},
       {"main.cpp", "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n"},
       {"a.cpp", head + R"(// first
TEST_CASE("one", "[ops]") { RAN("one"); CHECK(twice(1) == 2); }
TEST_CASE("two", "[ops]") { RAN("two"); SECTION("a") { REQUIRE(twice(2) == 4); } }
struct Three { int n = 3; };
TEST_CASE_METHOD(Three, "three") { RAN("three"); CHECK(twice(n) == 6); }
)"},
       {"b.cpp", head + "TEST_CASE(\"other\") { RAN(\"other\"); CHECK(square(3) == 9); }\n"},
       {"CMakeLists.txt", cmake_lists(R"(find_package(Catch2)
include(Catch)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
add_executable(t main.cpp a.cpp b.cpp ops.cpp)
catch_discover_tests(t)
)")}});
  const auto after = [&](const char* key, const char* from, const char* to) {
    return outcome_of(repo.step_after(key, "a.cpp", from, to));
  };
  EXPECT_EQ(after("t", "== 2);", "== 2);\n  CHECK(twice(5) == 9);"), (Keys{"one", "failed"}));
  for (const char* key : {"t", "found"})
    EXPECT_EQ(after(key, "// first", "TEST_CASE(\"new\") {\n  RAN(\"new\");\n  CHECK(false);\n}"),
              (Keys{"new", "failed"}))
        << key;
  // Its function is the same, but now another case has its name.
  EXPECT_EQ(after("t", "TEST_CASE(\"two\"",
                  "TEST_CASE(\"two\") { RAN(\"taken\"); FAIL(); }\nTEST_CASE(\"moved\""),
            (Keys{"taken", "two", "failed"}));
  EXPECT_TRUE(after("t", "\"two\", \"[ops]", "\"two\", \"[!shouldfail]").contains("failed"));
}

}  // namespace
}  // namespace whittle::test
