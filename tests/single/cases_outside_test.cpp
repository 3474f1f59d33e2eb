// What native tests leave outside the project's memory: in files, in libc and in the processor.
#include <gtest/gtest.h>

#include "support/cases.h"

namespace whittle::test {
namespace {

constexpr const char* kDebugBuild = "cmake -B build -G Ninja && ninja -C build";

TEST(NativeState, ACaseThatNewlyChangesAFileRunsTheLaterOnes) {
  const BuiltProject repo(std::string("rm -rf old lock log1 own* build/lock; ") + kDebugBuild,
                          {{"direct", "touch old && build/t"},
                           {"programs", "ctest -V --test-dir build"},
                           {"commands",
                            "build/t --gtest_filter=*edited; "
                            "build/t --gtest_filter=*unlocked"}},
                          merged({{".gitignore", "build\nold\nlock\nlog?\nown*\n"}},
                                 googletest_files(R"(
bool has(const char* name) { return access(name, F_OK) == 0; }
bool make(const char* name) { return fclose(fopen(name, "w")) == 0; }
CASE(Ops, early, !has("lock"))
CASE(Ops, edited, twice(3) == 6 && make("log1") && make("lock") && remove("lock") == 0)
CASE(Ops, unlocked, !has("lock"))
CASE(Ops, reads, has("old"))
)",
                                                  R"(add_test(cases t --gtest_filter=*edited:*early)
add_test(script sh -c "printf 'R%s script\\n' AN; ! test -e lock")
)")));
  const auto after = [&](const char* key, const char* from, const char* to) {
    return outcome_of(repo.step_after(key, "t.cpp", from, to));
  };
  const char* const unlock = R"( && remove("lock") == 0)";
  EXPECT_EQ(after("direct", "twice(3) == 6", "twice(4) == 8"), (Keys{"edited", "passed"}));
  EXPECT_EQ(after("direct", unlock, ""), (Keys{"edited", "unlocked", "reads", "failed"}));
  EXPECT_EQ(after("direct", "twice(3) == 6", R"(remove("old") == 0)"),
            (Keys{"edited", "unlocked", "reads", "failed"}));
  EXPECT_EQ(after("programs", unlock, ""), (Keys{"edited", "script", "failed"}));
  EXPECT_EQ(after("commands", unlock, ""), (Keys{"edited", "unlocked", "failed"}));
  // What lies in a folder of its own is nobody else's.
  EXPECT_EQ(after("direct", "twice(3) == 6",
                  R"(make((mkdtemp(strdup("ownXXXXXX")) + std::string("/a")).c_str()))"),
            (Keys{"edited", "passed"}));
}

TEST(NativeState, ACaseThatNewlyChangesTheProcessRunsTheRest) {
  const BuiltProject repo(kDebugBuild, {{"t", "umask 22; build/t"}}, googletest_files(R"(
#include <cfenv>
#include <clocale>
#include <sys/stat.h>
CASE(Ops, edited, twice(3) == 6)
CASE(Ops, rounds, fegetround() == FE_TONEAREST)
CASE(Ops, spells, MB_CUR_MAX == 1)
CASE(Ops, masks, umask(022) == 022)
CASE(Ops, draws, rand() == 1804289383 && lrand48() == 0)
)"));
  for (const char* change : {"fesetround(FE_UPWARD) == 0", R"(setlocale(LC_ALL, "C.UTF-8"))",
                             "umask(0)", "rand()", "(srand48(1), true)"}) {
    EXPECT_EQ(outcome_of(repo.step_after("t", "t.cpp", "twice(3) == 6", change)),
              (Keys{"edited", "rounds", "spells", "masks", "draws", "failed"}))
        << change;
  }
}

TEST(NativeState, ASeedRunsBeforeTheCaseThatDrawsFromIt) {
  const BuiltProject repo(kDebugBuild, {{"t", "build/t"}}, googletest_files(R"(
CASE(Ops, alone, (srand(1), rand() > square(3)))
CASE(Ops, seeds, (srand(negate(93)), true))
CASE(Ops, draws, rand() == 1045618677 && twice(3) == 6)
)"));
  const auto after = [&](const char* from, const char* to) {
    return outcome_of(repo.step_after("t", "ops.cpp", from, to));
  };
  EXPECT_EQ(after("n + n", "n + 3"), (Keys{"seeds", "draws", "passed"}));
  EXPECT_EQ(after("100 - n", "101 - n"), (Keys{"seeds", "draws", "failed"}));
}

}  // namespace
}  // namespace whittle::test
