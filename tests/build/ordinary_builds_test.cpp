// Builds as projects really make them, judged before the change is built.
#include "base/json.h"
#include "support/built.h"

namespace whittle::test {
namespace {

Files calculator(const std::string& cmake) {
  return {
      {"CMakeLists.txt",
       cmake_lists("add_executable(aside aside.c)\nadd_executable(calc calc.c add.c)\n" + cmake)},
      {"aside.c", "int main(int n, char** v) { return n < 0; }\n"},
      {"two.h", "#pragma once\nenum { kTwo = 2 };\n"},
      {"add.c", "int add(int a, int b) { return a + b; }\n"},
      {"calc.c",
       "#include \"two.h\"\nint add(int, int);\nint main(void) { return add(kTwo, 3) != 5; }\n"}};
}

const Commands kPrograms{{"aside", "build/aside"}, {"calc", "build/calc"}};

class OrdinaryBuild : public testing::TestWithParam<const char*> {};

TEST_P(OrdinaryBuild, HasACompleteMapThatKeepsProgramsApart) {
  const BuiltProject repo(kCMake, kPrograms, calculator(GetParam()));
  EXPECT_EQ(read_json_file(repo.scratch + "/main.gz").value("reason", ""), "");
  EXPECT_EQ(repo.runs_for("add.c", "a + b", "a - b"), (Keys{"build", "calc"}));
  EXPECT_EQ(repo.runs_for("two.h", "= 2", "= 3"), (Keys{"build", "calc"}));
}

INSTANTIATE_TEST_SUITE_P(
    Each, OrdinaryBuild,
    testing::Values("target_precompile_headers(calc PRIVATE two.h)",
                    "set_target_properties(calc PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)",
                    "set_target_properties(calc PROPERTIES UNITY_BUILD ON)",
                    "add_executable(never EXCLUDE_FROM_ALL calc.c add.c)\nfile(WRITE "
                    "${CMAKE_BINARY_DIR}/made.c \"int made;\")\ntarget_sources(calc PRIVATE "
                    "${CMAKE_BINARY_DIR}/made.c)"));

TEST(OrdinaryBuilds, WhatIsNotUnderstoodCostsOnlyItsBinaries) {
  const BuiltProject repo(
      std::string("[ -e odd.c ] || echo 'int main(void) { return 0; }' > odd.c; ") + kCMake,
      {{"aside", "build/aside"}, {"calc", "build/calc"}, {"odd", "build/odd"}},
      merged(calculator("add_executable(odd odd.c)"), {{".gitignore", "build\nodd.c\n"}}));
  const Result mapped = repo.shell("whittle map --strict --build-dir build --out ../m.gz");
  EXPECT_EQ(mapped.status, 1);
  EXPECT_TRUE(mapped.err.ends_with("any compiled file counts for odd\n")) << mapped.err;
  EXPECT_EQ(read_json_file(repo.scratch + "/m.gz")["incomplete"], true);
  EXPECT_EQ(repo.compared("add.c", "a + b", "a - b"), Keys{"calc"});
  repo.edit("add.c", "a + b", "a - b");
  EXPECT_EQ(repo.runs(), (Keys{"build", "calc", "odd"}));
  EXPECT_TRUE(contains(repo.generate("--format json").out, "odd.c.o may use it"));
}

TEST(OrdinaryBuilds, WithNoGitAFileThatTheCommitLacksMayComeOfAnything) {
  const BuiltProject repo(
      std::string("sed s/kTwo/kMade/ two.h > made.h && ") + kCMake, kPrograms,
      merged(calculator(""),
             {{".gitignore", "build\nmade.h\n"},
              {"aside.c", "#include \"made.h\"\nint main(void) { return kMade != 2; }\n"}}));
  repo.must("mv .git ../git && whittle map --strict --build-dir build --out ../m.gz --commit " +
            repo.base + " && mv ../git .git");
  repo.collect("--map ../m.gz");
  repo.edit("two.h", "= 2", "= 3");
  EXPECT_TRUE(contains(repo.generate("--format json").out, "made.h is not in the commit"));
}

// As PyTorch does it: Ninja compiles in a folder of its own, and setuptools links.
TEST(OrdinaryBuilds, ObjectsThatNoRuleLinksCountForEveryBinaryOfTheBuild) {
  const std::string build = R"(mkdir -p build/temp build/lib
printf 'rule cc\n command = cc -O2 -MMD -MF $out.d -c $in -o $out\n depfile = $out.d\n deps = gcc\n' > build/temp/build.ninja
for name in calc add; do echo "build $PWD/build/temp/$name.o: cc $PWD/$name.c"; done >> build/temp/build.ninja
ninja -C build/temp && cc build/temp/*.o -o build/lib/calc)";
  const BuiltProject repo(build, {{"calc", "build/lib/calc"}, {"aside", "true"}}, calculator(""));
  EXPECT_EQ(read_json_file(repo.scratch + "/main.gz").value("reason", ""), "");
  EXPECT_TRUE(repo.runs_for("two.h", "= 2", "= 3").contains("calc"));
  EXPECT_EQ(repo.compared("two.h", "= 2", "= 3"), Keys{"calc"});
}

TEST(OrdinaryBuilds, AHostFunctionRunsWhoEnteredItOrWhatItMayBeInlinedInto) {
  const BuiltProject repo(
      kCMake, {{"twice", "build/app"}, {"square", "build/app 1"}, {"cube", "build/app 1 2"}},
      {{"CMakeLists.txt", cmake_lists("add_executable(app main.c ops.c)")},
       {"ops.c",
        "int twice(int n) { return n + n; }\nint square(int n) { return n * n; }\n"
        "int cube(int n) { return square(n) * n; }\n"},
       {"main.c",
        "int twice(int), square(int), cube(int);\nint main(int n, char** v) { return !(n == 1 ? "
        "twice(n) : n == 2 ? square(n) : cube(n)); }\n"}});
  EXPECT_EQ(repo.runs_for("ops.c", "n + n", "n + 1"), (Keys{"build", "twice"}));
  EXPECT_EQ(repo.runs_for("ops.c", "n * n", "n * 2"), (Keys{"build", "square", "cube"}));
}

}  // namespace
}  // namespace whittle::test
