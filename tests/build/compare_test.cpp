// Decisions by what two builds made.
#include <gtest/gtest.h>

#include "base/json.h"
#include "support/built.h"

namespace whittle::test {
namespace {

constexpr const char* kPlainBuild =
    "rm -rf build && mkdir build && cc -O2 -c *.c && mv *.o build && cc build/*.o -o build/app";

// Each step calls the function of its name.
Commands calling(const Strings& names, Files& files) {
  Commands steps;
  std::string declarations = "#include <string.h>\n";
  std::string calls;
  for (const std::string& name : names) {
    steps[name] = "build/app " + name;
    declarations += "int " + name + "(int);\n";
    calls += "if (!strcmp(v[1], \"" + name + "\")) " + name + "(n);\n";
  }
  files["main.c"] = declarations + "int main(int n, char** v) {\n" + calls + "}\n";
  return steps;
}

TEST(Compare, AFunctionCountsWithItsDataForWhoEnteredIt) {
  Files files{{"a.c", R"(#include <assert.h>
#include <stdio.h>
static int square(int n) { return n * n + 11; }
int inlines(int n) { return square(n); }
int text(int n) { return puts(n ? "the first text, which is long" : "the second text, as long"); }
static const int kTable[] = {2, 3, 5, 7, 21, 13, 17, 19};
int table(int n) { return kTable[n]; }
int real(int n) { return n * 3.125; }
__attribute__((noinline)) static int left(int n) { return n + 1; }
__attribute__((noinline)) static int right(int n) { return n + 2; }
static int (*const kChoices[])(int) = {left, right, left, right};
int pointers(int n) { return kChoices[n](n); }
int cases(int n) { switch (n) { case 0: return left(1); case 1: return right(n) + 1;
  case 2: return 31 + left(n); case 3: return right(2) * n; case 4: return -left(n); } return 0; }
int asserts_something(int n) { assert(n); return n; }
int level = 41;
int variable(int n) { return level + n; }
)"}};
  const Commands steps = calling(
      {"inlines", "text", "table", "real", "pointers", "cases", "asserts_something", "variable"},
      files);
  const BuiltProject repo(kPlainBuild, steps, files);
  EXPECT_EQ(repo.compared("a.c", "+ 11", "+ 12"), Keys{"inlines"});
  EXPECT_EQ(repo.compared("a.c", "second", "SECOND"), Keys{"text"});
  EXPECT_EQ(repo.compared("a.c", "21", "22"), Keys{"table"});
  EXPECT_EQ(repo.compared("a.c", "3.125", "3.375"), Keys{"real"});
  EXPECT_EQ(repo.compared("a.c", "{left, right,", "{right, left,"), Keys{"pointers"});
  EXPECT_EQ(
      repo.compared("a.c", "case 0: return left(1); case 1", "case 1: return left(1); case 0"),
      Keys{"cases"});
  EXPECT_EQ(repo.compared("a.c", "= 41", "= 42"), Keys{"variable"});
  // Everything after it moves, and the assertion's line changes.
  EXPECT_EQ(repo.compared("a.c", "static int square",
                          "int unused(void) { return puts(\"new\"); }\n\nstatic int square"),
            Keys{});
  EXPECT_EQ(
      repo.compared(
              {{"b.c",
                "__attribute__((constructor)) static void f(void) { *(volatile int*)8 = 1; }"}})
          .size(),
      steps.size());
  EXPECT_EQ(repo.compared({{"gpu/other_back_end.cu", "__global__ void k() {}"}}), Keys{});
}

TEST(Compare, OnlyTheLineOfAFailedCheckIsLeftOut) {
  Files files{{"a.c", R"(#include <assert.h>
__attribute__((noinline)) int set_error(int n) { return n * n; }
int handed(int n) { return set_error(21) + n; }
int level;
int checked(int n) { if (n > 5) { __asm__ volatile("" :: "a"(31)); assert(0); } return 0; }
)"}};
  const Commands steps = calling({"handed", "checked"}, files);
  const BuiltProject repo(replace_all(kPlainBuild, "-O2", "-O0"), steps, files);
  EXPECT_EQ(repo.compared("a.c", "21", "22"), Keys{"handed"});
  EXPECT_EQ(repo.compared("a.c", "31", "32"), Keys{"checked"});
  EXPECT_EQ(repo.compared("a.c", "int level;", "int level;\n"), Keys{});
}

TEST(Compare, AStringCountsPastItsFirstNul) {
  Files files{{"a.c", R"(const void* volatile kept;
int wide(int n) { kept = L"hello world"; return 1; }
int tail(int n) { kept = L"ld"; return 2; }
int half(int n) { kept = u"stop"; return 3; }
int packed(int n) { kept = "Sun\0Mon\0Tue\0Wed"; return 4; }
int plain(int n) { kept = "plain"; return 5; }
)"}};
  const Commands steps = calling({"wide", "tail", "half", "packed", "plain"}, files);
  const BuiltProject repo(kPlainBuild, steps, files);
  EXPECT_EQ(repo.compared("a.c", "world", "wrold"), Keys{"wide"});
  EXPECT_TRUE(repo.compared("a.c", "world", "wordl").contains("wide"));
  EXPECT_EQ(repo.compared("a.c", "stop", "spot"), Keys{"half"});
  EXPECT_EQ(repo.compared("a.c", "Mon\\0Tue", "Tue\\0Mon"), Keys{"packed"});
}

TEST(Compare, WhatAFunctionCatchesAndWhatAnObjectOverridesCount) {
  Files files{{"a.cpp", R"(struct One {}; struct Two {};
__attribute__((noinline)) static void fail(int n) { if (n > 5) throw One(); if (n > 4) throw Two(); }
extern "C" int catches(int n) { try { fail(n); } catch (One&) { return 1; } return 0; }
struct Base { virtual int f() { return 1; } virtual int g() { return 2; } };
struct Leaf : Base { int f() override { return 3; } };
extern "C" int overrides(int) { Base* volatile made = new Leaf; return made->g(); }
extern "C" int aside(int n) { return n * 77; }
)"}};
  const Commands steps = calling({"catches", "overrides", "aside"}, files);
  const BuiltProject repo(
      "mkdir -p build && c++ -O2 -c a.cpp -o build/a.o && cc -O2 -c main.c -o "
      "build/main.o && c++ build/*.o -o build/app",
      steps, files);
  EXPECT_EQ(repo.compared("a.cpp", "(One&)", "(Two&)"), Keys{"catches"});
  EXPECT_EQ(repo.compared("a.cpp", "int f() override", "int g() override"), Keys{"overrides"});
}

TEST(Compare, AWeakFunctionThatAProgramOverridesCountsForWhoEnteredTheLibrarys) {
  Files files{{"lib.c", R"(__attribute__((weak)) int hook(void) { return 1; }
int hooked(int n) { return n + hook(); }
int plain(int n) { return n; }
)"},
              {"more.c", "int unused(void) { return 0; }\n"}};
  const Commands steps = calling({"hooked", "plain"}, files);
  const BuiltProject repo(
      "rm -rf build && mkdir build && cc -fPIC -c *.c && mv *.o build && (cd build && "
      "cc -shared lib.o -o liblib.so && cc main.o more.o -L. -llib -Wl,-rpath,$PWD -o app)",
      steps, files);
  for (const std::string binding : {"", "__attribute__((weak)) "}) {
    EXPECT_EQ(repo.compared("more.c", "\n", "\n" + binding + "int hook(void) { return 2; }\n"),
              Keys{"hooked"});
  }
  EXPECT_EQ(repo.compared("more.c", "\n", "\nint hook(void) { return 1; }\n"), Keys{});
}

TEST(Compare, TheIdOfTheCommitIsNoChange) {
  Files files{
      {"a.c",
       "int puts(const char*);\nint one(int n) { return puts(\"v1-\" ID \", stable\"); }\n"}};
  const Commands steps = calling({"one"}, files);
  const BuiltProject repo(
      replace_all(kPlainBuild, "-O2", "-O2 -DID=\\\"$$-g$(git rev-parse --short HEAD)\\\""), steps,
      files);
  EXPECT_EQ(repo.compared("a.c", "int one", "// why\nint one"), Keys{});
  EXPECT_EQ(repo.compared("a.c", "stable", "STABLE"), Keys{"one"});
}

TEST(Compare, ABinaryThatCannotBeTakenApartCountsWhole) {
  for (const char* flag : {" -s", " -no-pie"}) {
    Files files{{"a.c", "int one(int n) { return n + 11; }\nint two(int n) { return n * 99; }\n"}};
    const Commands steps = calling({"one", "two"}, files);
    const BuiltProject repo(kPlainBuild + std::string(flag), steps, files);
    EXPECT_EQ(repo.compared("a.c", "11", "12"), (Keys{"one", "two"})) << flag;
    EXPECT_EQ(repo.compared("a.c", "int two", "// a comment\nint two"), Keys{}) << flag;
  }
}

TEST(Compare, AStrippedCopyIsComparedByTheMapsFunctions) {
  Files files{{"a.c", R"(#include <stdlib.h>
static __attribute__((noinline)) int inner(int n) { return n * 77; }
__attribute__((cold, noinline)) void rare(int n) { exit(n); }
int one(int n) { if (n == 55) rare(n + 1000); return n + 11; }
int two(int n) { return inner(n) + 1; }
__asm__(".text; .globl bare; .type bare, @function; bare: mov $33, %eax; ret; .size bare, 6");
)"}};
  Commands steps = calling({"one", "two", "bare"}, files);
  for (auto& [key, command] : steps) command = replace_all(command, "build/", "shipped/");
  files[".gitignore"] = "build\nshipped\n";
  const BuiltProject repo(
      kPlainBuild + std::string(" && rm -rf shipped && cp -r build shipped && strip shipped/app"),
      steps, files);
  EXPECT_EQ(repo.compared("a.c", "11", "12"), Keys{"one"});
  EXPECT_EQ(repo.compared("a.c", "1000", "1001"), Keys{"one"});
  EXPECT_EQ(repo.compared("a.c", "77", "78"), Keys{"two"});
  EXPECT_EQ(repo.compared("a.c", "33", "34"), (Keys{"one", "two", "bare"}));
}

TEST(Compare, ASubmoduleThatMovesCountsOnlyForWhatLookedIntoIt) {
  Files files{{"a.c", "int one(int n) { return n + 11; }\n"}};
  Commands steps = calling({"one"}, files);
  steps["looks"] = "build/app none && test ! -e sub/data.txt";
  BuiltProject repo(kPlainBuild, steps, files);
  const std::string pin =
      "mkdir -p sub && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub";
  repo.must(pin);
  EXPECT_TRUE(repo.compared({}).contains("looks"));
  repo.must(pin);
  repo.base = repo.commit();
  repo.record("build", kPlainBuild);
  repo.must("whittle map --build-dir build --out ../main.gz");
  for (const auto& [key, command] : steps) repo.record(key, command);
  repo.collect("--map ../main.gz");
  repo.must(pin);
  EXPECT_EQ(repo.compared({}), Keys{"looks"});
}

Files two_programs() {
  return {{"CMakeLists.txt", cmake_lists(R"(add_library(fast STATIC fast.c)
add_library(slow STATIC slow.c)
add_executable(one one.c)
target_link_libraries(one fast slow)
add_executable(two two.c)
target_compile_definitions(two PRIVATE LEAST=0)
set(VALUE 11)
configure_file(notes.in notes.txt)
)")},
          {"fast.c", "int speed(void) { return 0; }\n"},
          {"slow.c", "int speed(void) { return 1; }\n"},
          {"one.c", "int speed(void);\nint main(void) { return speed(); }\n"},
          {"two.c", "int main(int n, char** v) { return n < LEAST; }\n"},
          {"notes.in", "@VALUE@\n"}};
}

const Commands kTwoPrograms{{"one", "build/one"},
                            {"two", "build/two"},
                            {"reads", "cat build/notes.txt"},
                            {"inspects", "nm build/two"}};

TEST(Compare, AnEditOfCMakeRunsWhatUsesTheResult) {
  const BuiltProject repo(kCMake, kTwoPrograms, two_programs());
  EXPECT_EQ(repo.compared("CMakeLists.txt", "set(VALUE", "# why\nset(VALUE"), Keys{});
  EXPECT_EQ(repo.compared("CMakeLists.txt", "fast slow", "slow fast"), Keys{"one"});
  EXPECT_EQ(repo.compared("CMakeLists.txt", "LEAST=0", "LEAST=5"), (Keys{"two", "inspects"}));
  EXPECT_EQ(repo.compared("CMakeLists.txt", "11", "12"), Keys{"reads"});
  EXPECT_EQ(repo.compared({{"requirements.txt", "numpy"}}).size(), kTwoPrograms.size());
}

TEST(Compare, ABuildFileOfTheUsersReplacesThePacksRule) {
  Files files = two_programs();
  files[".whittle.yaml"] = "build_files: requirements.txt";
  const BuiltProject repo(kCMake, kTwoPrograms, files);
  EXPECT_EQ(repo.compared({{"requirements.txt", "numpy"}}), Keys{});
}

TEST(Compare, ANewVersionOfALibraryIsNoChangeUnlessItsNameIs) {
  Files files = two_programs();
  files["CMakeLists.txt"] = cmake_lists(
      "add_library(fast SHARED fast.c)\nset_target_properties(fast PROPERTIES VERSION 1.11 "
      "SOVERSION 1)\n"
      "add_executable(one one.c)\ntarget_link_libraries(one fast)\n");
  const BuiltProject repo(std::string("rm -rf build; ") + kCMake,
                          {{"one", "build/one"}, {"names", "ls build/libfast.so.1.11"}}, files);
  EXPECT_EQ(repo.compared("CMakeLists.txt", "1.11", "1.12"), Keys{"names"});
  EXPECT_TRUE(repo.compared("CMakeLists.txt", "SOVERSION 1", "SOVERSION 2").contains("one"));
}

TEST(Compare, AMapThatDoesNotFitLeavesTheDecisionToTheSources) {
  const BuiltProject repo(kCMake, kTwoPrograms, two_programs());
  repo.edit("CMakeLists.txt", "set(VALUE", "# why\nset(VALUE");
  repo.build_and_map();
  for (const auto& [filter, cause] :
       Commands{{"head -c 500", "bad.json"},
                {"jq '.incomplete = true'", "it is incomplete"},
                {"jq '.commit = \"1234567\"'", "at another commit, 1234567"},
                {"jq '.whittle_target = \"h100\"'", "no map of its target"},
                {"jq '.fingerprints.compilers = \"other\"'", "with another compiler"},
                {"jq 'del(.fingerprints)'", "does not describe the compiled code"},
                {"jq '.fingerprints.files = 1'", "not a map of a build"}}) {
    repo.must("zcat ../head.gz | " + filter + " > ../bad.json");
    const Result result = repo.generate("--format keys --map ../bad.json");
    EXPECT_EQ(parse_json(result.out).size(), 1 + kTwoPrograms.size()) << filter;
    EXPECT_TRUE(contains(result.err, cause)) << result.err;
  }
  repo.write({{"../unmapped.yml", "- {key: t, command: ctest}"}});
  const Result result = repo.generate("--pipeline ../unmapped.yml --map ../head.gz");
  EXPECT_TRUE(contains(result.err, "no step says that it makes the build")) << result.err;
}

TEST(Compare, MainKeepsTheRecordingsThatANewBuildLeavesAlone) {
  BuiltProject repo(kCMake, kTwoPrograms, two_programs());
  repo.base = repo.edit("CMakeLists.txt", "LEAST=0", "LEAST=1");
  repo.must("rm -r build");
  repo.record("build", kCMake);
  repo.build_and_map();
  repo.collect("--map ../head.gz");
  EXPECT_EQ(repo.compared("notes.in", "@VALUE@", "@VALUE@!"), (Keys{"reads", "two", "inspects"}));
}

TEST(Compare, BuildsInTwoFoldersHaveTheSameFingerprints) {
  const Sandbox repo(Files{
      {"CMakeLists.txt", cmake_lists("add_library(a SHARED a.cpp)\nadd_executable(b b.c)\n"
                                     "target_link_libraries(b a)\nadd_test(NAME b COMMAND b)\n")},
      {"a.cpp",
       "#include <cstdio>\nnamespace { int n; }\nextern \"C\" int f() { return ++n + "
       "puts(__FILE__); }\n"},
      {"b.c", "int f(void);\nint main(void) { return f(); }\n"}});
  repo.must("git clone -q . ../a-longer-name");
  const auto fingerprints = [&](const std::string& folder) {
    repo.must("cd " + folder + " && " + kCMake + " && whittle map --build-dir build --out ../m.gz");
    return read_json_file(repo.scratch + "/m.gz").at("fingerprints");
  };
  const Json here = fingerprints(".");
  const Json there = fingerprints("../a-longer-name");
  EXPECT_TRUE(here["binaries"]["0/liba.so"]["functions"].contains("f"));
  EXPECT_EQ(here["binaries"], there["binaries"]);
  EXPECT_EQ(here["files"]["0/CTestTestfile.cmake"], there["files"]["0/CTestTestfile.cmake"]);
}

constexpr const char* kFingerprintedKernels = R"(#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
__constant__ int kGain = 11;
__device__ int helper(int n) { return n * 21; }
extern "C" __global__ void helped(int* v) { *v = helper(*v); }
extern "C" __global__ void gains(int* v) { *v = kGain; }
extern "C" __global__ void __launch_bounds__(256) bounded(int* v) {
#if __CUDA_ARCH__ == 800 || defined(__gfx1030__)
  *v = 31;
#endif
}
)";

class KernelFingerprints : public testing::TestWithParam<const char*> {};

TEST_P(KernelFingerprints, ChangeWithTheKernelsThatAnEditReaches) {
  const Sandbox repo(Files{{"k.cu", kFingerprintedKernels}});
  const auto kernels = [&](const std::string& from, const std::string& to) {
    repo.write({{"k.cu", replace_all(kFingerprintedKernels, from, to)}});
    repo.must("mkdir -p build && " + std::string(GetParam()) +
              " -c k.cu -o build/k.o && cc -shared build/k.o -o build/k.so && whittle map "
              "--build-dir build --out ../m.gz");
    return read_json_file(repo.scratch + "/m.gz").at("fingerprints").at("kernels");
  };
  const Json before = kernels("\t", "");
  const auto changed = [&](const std::string& from, const std::string& to) {
    const Json after = kernels(from, to);
    Keys names;
    for (const auto& [name, hash] : before.items()) {
      if (after.at(name) != hash) names.insert(name);
    }
    return names;
  };
  EXPECT_EQ(changed("21", "22"), Keys{"helped"});
  EXPECT_TRUE(changed("11", "12").contains("gains"));
  EXPECT_EQ(changed("256", "128"), Keys{"bounded"});
  EXPECT_EQ(changed("  *v = 31;", "  // for another GPU\n  *v = 32;"), Keys{});
}

INSTANTIATE_TEST_SUITE_P(
    Each, KernelFingerprints,
    testing::Values("nvcc -arch=sm_90 -Xcompiler -fPIC",
                    "clang++-19 -x hip -O1 -fPIC --rocm-path=/usr --rocm-device-lib-path=$(echo "
                    "/usr/lib/*/amdgcn/bitcode) --offload-arch=gfx90a"));

}  // namespace
}  // namespace whittle::test
