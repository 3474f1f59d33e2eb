// Single tests of ctest and GoogleTest, and native code under pytest.
#include "support/built.h"
#include "support/python.h"

namespace whittle::test {
namespace {

// The word after `mark` in each line that has it.
Keys named_after(const Result& result, std::string_view mark) {
  Keys names;
  for (const std::string_view line : lines_of(result.out)) {
    if (const size_t at = line.find(mark); at != std::string_view::npos)
      names.emplace(split(line.substr(at + mark.size()), " ").at(0));
  }
  return names;
}

Keys ctest_ran(const Result& result) {
  Keys names;
  for (const std::string_view line : lines_of(result.out)) {
    if (trim(line).starts_with("Start ")) names.emplace(split(line, " ").back());
  }
  return names;
}

constexpr const char* kNativeOps = R"(int twice(int n) { return n + n; }
int square(int n) { return n * n; }
int negate(int n) { return 100 - n; }
static int level;
int raise_level(int n) { return level = n + 11; }
int get_level(int n) { return level * n; }
)";

TEST(CTest, KeepsFixturesDependenciesAndTheUsersFilter) {
  const BuiltProject repo(
      kCMake, {{"t", "ctest --test-dir build -j2 -E slow --no-tests=error"}},
      {{".whittle.yaml", "tests: true\n"},
       {"ops.c", kNativeOps},
       {"app.c",
        "int twice(int), square(int), negate(int), get_level(int);\nint main(int n, char** v) { "
        "return (*v[1] == 't' ? twice : *v[1] == 's' ? square : *v[1] == 'n' ? negate : "
        "get_level)(3) == 7; }\n"},
       {"CMakeLists.txt", cmake_lists(R"(add_executable(app app.c ops.c)
add_test(NAME set_up COMMAND app negate)
add_test(NAME clean_up COMMAND app g 1)
add_test(NAME twice COMMAND app twice)
add_test(NAME slow COMMAND app twice slowly)
add_test(NAME first COMMAND app g 2)
add_test(NAME square COMMAND app square)
add_test(NAME aside COMMAND app g 3)
set_tests_properties(set_up PROPERTIES FIXTURES_SETUP db)
set_tests_properties(clean_up PROPERTIES FIXTURES_CLEANUP db)
set_tests_properties(twice PROPERTIES FIXTURES_REQUIRED db)
set_tests_properties(square PROPERTIES DEPENDS first)
)")}});
  const Result broken = repo.step_after("t", "ops.c", "n + n", "n + 4");
  EXPECT_EQ(ctest_ran(broken), (Keys{"set_up", "twice", "clean_up"})) << broken.err;
  EXPECT_NE(broken.status, 0);
  EXPECT_EQ(ctest_ran(repo.step_after("t", "ops.c", "100", "101")),
            (Keys{"set_up", "twice", "clean_up"}));
  EXPECT_EQ(ctest_ran(repo.step_after("t", "ops.c", "n * n", "n * 9")), (Keys{"first", "square"}));
  EXPECT_EQ(ctest_ran(repo.step_after("t", "CMakeLists.txt", "g 3", "g 4")), Keys{"aside"});
  const Result none = repo.step_after("t", "CMakeLists.txt", "slowly", "never");
  EXPECT_EQ(ctest_ran(none), Keys{});
  EXPECT_EQ(none.status, 0);
}

TEST(CTest, ItsLogsAreNoPartOfTheBuildAndADisabledTestAloneIsNoError) {
  const BuiltProject repo(kCMake, {{"t", "ctest --test-dir build --no-tests=error"}},
                          {{".whittle.yaml", "tests: true\n"},
                           {"app.c", "int main(void) { return 0; }\n"},
                           {"CMakeLists.txt", cmake_lists(R"(add_executable(app app.c)
add_test(NAME on COMMAND app)
add_test(NAME off COMMAND app)
set_tests_properties(off PROPERTIES DISABLED ON)
)")}});
  const Result result =
      repo.step_after("t", "CMakeLists.txt", "off COMMAND app", "off COMMAND app 1");
  EXPECT_TRUE(contains(result.err, "leaving out 1 of 2")) << result.err;
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(repo.compared("app.c", "int", "// why\nint"), Keys{});
}

TEST(GoogleTest, CasesAreLeftOutHoweverTheProgramIsStarted) {
  const BuiltProject repo(
      kCMake,
      {{"plain", "build/pure"},
       {"filtered", "build/pure --gtest_filter=-Ops.Also"},
       {"sharded",
        "for i in 0 1; do GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=$i build/pure || true; done"},
       {"discovered", "ctest --test-dir build"},
       {"stateful", "build/pure --gtest_also_run_disabled_tests"}},
      {{".whittle.yaml", "tests: true\n"},
       {"ops.c", kNativeOps},
       {"t.cpp", R"(#include <gtest/gtest.h>
extern "C" int twice(int), square(int), raise_level(int), get_level(int);
TEST(Ops, Twice) { EXPECT_TRUE(twice(3) == 6); }
TEST(Ops, Also) { EXPECT_TRUE(twice(2) == 4); }
TEST(Ops, Square) { EXPECT_TRUE(square(3) == 9); }
TEST(DISABLED_State, Writes) { raise_level(1); }
TEST(DISABLED_State, Reads) { EXPECT_TRUE(get_level(1) == 12); }
)"},
       {"CMakeLists.txt",
        cmake_lists(
            "find_package(GTest)\ninclude(GoogleTest)\nadd_executable(pure t.cpp ops.c)\n"
            "target_link_libraries(pure GTest::gtest_main)\ngtest_discover_tests(pure)\n")}});
  const auto ran = [&](const std::string& key, const char* from, const char* to) {
    const Result result = repo.step_after(key, "ops.c", from, to);
    Keys names = key == "discovered" ? ctest_ran(result) : named_after(result, "[ RUN      ] ");
    std::erase_if(names, [](auto& name) { return name.starts_with("State"); });  // ctest's disabled
    return names;
  };
  for (const char* key : {"plain", "sharded", "discovered"})
    EXPECT_EQ(ran(key, "n + n", "n + 1"), (Keys{"Ops.Twice", "Ops.Also"})) << key;
  EXPECT_EQ(ran("filtered", "n + n", "n + 1"), Keys{"Ops.Twice"});
  EXPECT_TRUE(ran("stateful", "+ 11", "+ 12").contains("DISABLED_State.Reads"));
  EXPECT_EQ(ran("stateful", "level * n", "level + n"),
            (Keys{"DISABLED_State.Writes", "DISABLED_State.Reads"}));
}

TEST(GoogleTest, FollowsThreadLocalsAndTheEnvironmentAndLetsDeathTestsDie) {
  const BuiltProject repo(
      kCMake,
      {{"local", "build/t --gtest_filter='Local.*'"},
       {"variable", "build/t --gtest_filter='Variable.*'"},
       {"death", "build/t --gtest_filter='Death.*' --gtest_death_test_style=threadsafe"}},
      {{".whittle.yaml", "tests: true\n"},
       {"ops.c", kNativeOps},
       {"t.cpp", R"(#include <gtest/gtest.h>
extern "C" int twice(int), square(int), negate(int);
static int cached() { thread_local int value = twice(3); return value; }
TEST(Local, Fills) { EXPECT_TRUE(cached() > 0); }
TEST(Local, Reads) { EXPECT_TRUE(cached() == 6); }
TEST(Variable, Sets) { setenv("MODE", square(3) == 9 ? "a" : "b", 1); }
TEST(Variable, Reads) { EXPECT_TRUE(!getenv("MODE") || *getenv("MODE") == 'a'); }
TEST(Death, Dies) { EXPECT_DEATH(if (negate(1) == 99) (fputs("bad", stderr), abort()), "bad"); }
)"},
       {"CMakeLists.txt", cmake_lists("find_package(GTest)\nadd_executable(t t.cpp ops.c)\n"
                                      "target_link_libraries(t GTest::gtest_main)\n")}});
  EXPECT_TRUE(
      contains(repo.step_after("local", "ops.c", "n + n", "n + 1").out, "FAILED  ] Local.Reads"));
  EXPECT_TRUE(contains(repo.step_after("variable", "ops.c", "n * n", "n * 2").out,
                       "FAILED  ] Variable.Reads"));
  EXPECT_TRUE(
      contains(repo.step_after("death", "ops.c", "100 - n", "99 / n").out, "OK ] Death.Dies"));
  EXPECT_NE(repo.step_after("death", "ops.c", "100", "101").status, 0);
}

class NativeUnderPytest : public PythonTest {};

TEST_F(NativeUnderPytest, CountsForEachTestThatEnteredIt) {
  const BuiltProject repo(
      "mkdir -p build && cc -O2 -fPIC -c ops.c -o build/ops.o && cc -shared build/ops.o -o "
      "build/ops.so",
      {{"t", python + "-Bm pytest -q -rA -p no:cacheprovider"}},
      {{".whittle.yaml", "tests: true\n"},
       {"ops.c", kNativeOps},
       {"test_a.py",
        "import ctypes\nops = ctypes.CDLL('build/ops.so')\nops.twice, ops.square, ops.raise_level\n"
        "def test_twice(): ops.twice(1)\ndef test_square(): ops.square(1)\n"
        "def test_again(): ops.twice(2)\ndef test_writes(): ops.raise_level(1)\n"}});
  const auto ran = [&](const char* from, const char* to) {
    return named_after(repo.step_after("t", "ops.c", from, to), "PASSED test_a.py::test_");
  };
  EXPECT_EQ(ran("n + n", "n + 1"), (Keys{"twice", "again"}));
  EXPECT_EQ(ran("+ 11", "+ 12").size(), 4U);
}

TEST_F(NativeUnderPytest, IsFollowedThroughAWheelThatHoldsItStripped) {
  const BuiltProject repo(
      "rm -rf build dist; mkdir -p build/wheel/ops dist && cc -O2 -fPIC -c ops.c -o build/ops.o && "
      "cc -shared build/ops.o -o build/ops.so && strip build/ops.so -o build/wheel/ops/ops.so && "
      "cp -r info build/wheel/ops-1.dist-info && cd build/wheel && " +
          python + "-B ../../setup.py && cd ../..",
      {{"t", "rm -rf ../site-packages; " + python +
                 "-Bm pip install -q --no-index --target ../site-packages dist/*.whl && " + python +
                 "-Bm pytest -q -rA -p no:cacheprovider"}},
      {{".whittle.yaml", "tests: true\n"},
       {".gitignore", "build\ndist\n"},
       {"ops.c", kNativeOps},
       {"info/METADATA", "Metadata-Version: 2.1\nName: ops\nVersion: 1\n"},
       {"info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"},
       {"info/RECORD", ""},
       {"setup.py",
        "import zipfile\nzipfile.main(['-c', '../../dist/ops-1-py3-none-any.whl', 'ops', "
        "'ops-1.dist-info'])\n"},
       {"test_a.py",
        "import ctypes\nops = ctypes.CDLL('../site-packages/ops/ops.so')\nops.twice, ops.square\n"
        "def test_twice(): ops.twice(1)\ndef test_square(): ops.square(1)\n"}});
  EXPECT_EQ(named_after(repo.step_after("t", "ops.c", "n + n", "n + 1"), "PASSED test_a.py::test_"),
            Keys{"twice"});
}

TEST(GoogleTest, TheFilterAndTheReportThatMainSetsStillHold) {
  const BuiltProject repo(
      kCMake,
      {{"filter", "build/t"},
       {"none", "build/t; ctest --test-dir build"},
       {"report", "rm -f ../r.xml; REPORT=xml:../r.xml build/t; grep -q Square ../r.xml"}},
      {{".whittle.yaml", "tests: true\n"},
       {"ops.c", kNativeOps},
       {"t.cpp", R"(#include <gtest/gtest.h>
extern "C" int twice(int), square(int);
TEST(Ops, Twice) { EXPECT_TRUE(twice(3) == 6); }
TEST(Ops, Square) { EXPECT_TRUE(square(3) == 9); }
TEST(TwoGpus, Copy) { FAIL(); }
int main(int argc, char** argv) {
  testing::GTEST_FLAG(filter) = "-TwoGpus.*";
  if (getenv("REPORT")) testing::GTEST_FLAG(output) = getenv("REPORT");
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS() || testing::UnitTest::GetInstance()->test_to_run_count() == 0;
}
)"},
       {"CMakeLists.txt",
        cmake_lists("find_package(GTest)\nadd_executable(t t.cpp ops.c)\n"
                    "target_link_libraries(t GTest::gtest)\nadd_test(a cat ../a.txt)\n")},
       {"a.txt", "1"}});
  const Result none = repo.step_after("none", "a.txt", "1", "2");
  EXPECT_EQ(std::tuple(none.status, named_after(none, "[ RUN      ] ")), std::tuple(0, Keys{}))
      << none.err;
  const Result result = repo.step_after("filter", "ops.c", "n * n", "n * 3");
  EXPECT_EQ(std::tuple(result.status, named_after(result, "[ RUN      ] ")),
            std::tuple(0, Keys{"Ops.Square"}));
  EXPECT_EQ(repo.step_after("report", "ops.c", "n * n", "n * 3").status, 0);
}

TEST(CTest, TheReportThatAPresetAsksForIsWrittenAndTellsTheTestsApart) {
  const Sandbox repo({{".gitignore", "build\n"},
                      {"a.txt", "1"},
                      {"b.txt", "1"},
                      {"CMakeLists.txt",
                       "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\nenable_testing()\n"
                       "add_test(a cat ../a.txt)\nadd_test(b cat ../b.txt)\n"},
                      {"CMakePresets.json", R"({"version": 6,
  "configurePresets": [{"name": "c", "generator": "Ninja", "binaryDir": "build"}],
  "testPresets": [{"name": "base", "hidden": true, "output": {"outputJUnitFile": "r.xml"}},
                  {"name": "ci", "inherits": "base", "configurePreset": "c"}]})"}});
  const std::string test = "whittle test -- ctest --preset ci && grep -q 'name=\"b\"' build/r.xml";
  EXPECT_EQ(repo.shell("cmake --preset c && " + test).status, 0);
  const Result again = repo.shell("echo 2 > b.txt; " + test);
  EXPECT_EQ(std::tuple(again.status, ctest_ran(again)), std::tuple(0, Keys{"b"})) << again.err;
}

TEST(CTest, EveryTestRunsIfTheJobReadsItsReportOrItsCountsOfCoverage) {
  const Sandbox repo(
      {{".gitignore", "build\n"},
       {"app.c", "int main(void) { return 0; }\n"},
       {"CMakeLists.txt", cmake_lists("add_executable(app app.c)\nadd_test(app app)\n")},
       {kPipelineFile, "- {key: t, command: $$RUN}\n"}});
  repo.must("cmake -B build -G Ninja -DCMAKE_C_FLAGS=--coverage && ninja -C build");
  const auto collected = [&](const std::string& then) {
    return repo.must(
        "rm -rf ../r; whittle record --step t --tests --out ../r -- sh -c 'cd build; ctest; " +
        then + "' && whittle collect --evidence ../evidence ../r");
  };
  EXPECT_TRUE(contains(collected("ctest --output-junit r.xml"), "1 single test"));
  EXPECT_TRUE(contains(collected("ctest --output-junit r.xml; cat r.xml"), "its report"));
  EXPECT_TRUE(contains(collected("gcov CMakeFiles/app.dir/app.c.gcda"), "coverage threshold"));
}

}  // namespace
}  // namespace whittle::test
