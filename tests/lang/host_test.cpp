#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

// Each step calls the function of its name in a real, instrumented program.
class Host : public testing::Test {
 protected:
  void build(const Strings& steps, const Files& files, const std::string& flags = "",
             const std::string& after = "true") {
    Commands commands{{"elsewhere", "true"}};
    std::string declarations = "#include <string.h>\n";
    std::string calls;
    for (const std::string& key : steps) {
      commands[key] = "build/app " + key;
      declarations += "int " + key + "();\n";
      calls += "if (!strcmp(v[1], \"" + key + "\")) " + key + "();\n";
      loaders.insert(key);
    }
    repo = std::make_unique<Recorded>(
        commands,
        merged(files, {{"main.cpp", declarations + "int main(int, char** v) {\n" + calls + "}\n"},
                       {"CMakeLists.txt",
                        "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX)\nfile(GLOB all *.c "
                        "*.cpp)\nadd_executable(app ${all})\n"}}));
    repo->must("F='-O2 -finstrument-functions " + flags +
               "'; CFLAGS=$F CXXFLAGS=$F cmake -B build -G Ninja "
               "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON && ninja -C build && whittle map --strict "
               "--build-dir build --out ../m.json.gz && " +
               after);
    // Only the compiler's hooks are under test here.
    for (auto& [key, command] : commands) repo->record(key, "WHITTLE_FUNCTIONS=0 " + command);
    repo->collect("--map ../m.json.gz");
  }

  Keys edit(const std::string& from, const std::string& to) const {
    return repo->runs_for("a.cpp", from, to);
  }

  std::unique_ptr<Recorded> repo;
  Keys loaders;
};

TEST_F(Host, FunctionsAndWhatTheyUseGoByWhoEntered) {
  build({"one", "two", "three"}, {{"a.cpp", R"(#ifndef LIMIT
#define LIMIT 11
#endif
constexpr int square(int n) { return n * 21; }
template <class T> T twice(T n) { return n + 31; }
struct Box { int size = 41; int get() const { return size + 51; } };
static int pick(long) { return 0; }
int one() { return LIMIT + twice(1); }
int two() { constexpr int n = square(2); return n + pick(1); }
int three() { return Box().get(); }
)"}});
  EXPECT_EQ(edit("11", "1"), Keys{"one"});
  EXPECT_EQ(edit("21", "2"), Keys{"two"});
  EXPECT_EQ(edit("31", "3"), Keys{"one"});
  EXPECT_EQ(edit("41", "4"), Keys{"three"});
  EXPECT_EQ(edit("51", "5"), Keys{"three"});
  EXPECT_EQ(edit("int one", "static int pick(int) { return 1; }\nint one"), Keys{"two"});
  EXPECT_EQ(edit("int one", "namespace own { int added() { return 1; } }\nint one"), Keys{});
  // A header outside the repository may give it C linkage, and then any library may call it.
  EXPECT_EQ(edit("int one", "int added() { return 1; }\nint one"), loaders);
  EXPECT_EQ(edit("int one", "static int registered = pick(0);\nint one"), loaders);
}

TEST_F(Host, WhatWorksWithoutACallGoesByWhoLoaded) {
  build({"one", "two"},
        {{"a.cpp", R"(#define ENTRY static int entry __attribute__((used, section("table"))) = 1
extern "C" int looked_up() { return 11; }
int one() { return 1; }
int two() { return 21; }
)"}});
  EXPECT_EQ(edit("11", "12"), Keys{});
  EXPECT_EQ(edit("looked_up", "renamed"), loaders);
  EXPECT_EQ(edit("return 21", "ENTRY; return 21"), loaders);
}

TEST_F(Host, AProgramWithItsOwnEntryHookGoesByWhoLoaded) {
  build({"one", "two"}, {{"a.cpp", "int one() { return 11; }\nint two() { return 2; }\n"},
                         {"hook.c",
                          "__attribute__((no_instrument_function, visibility(\"hidden\")))\nvoid "
                          "__cyg_profile_func_enter(void* a, void* b) {}\n"}});
  EXPECT_EQ(edit("11", "12"), loaders);
}

TEST(HostRecords, AFileThatWasReplacedNamesNoFunction) {
  const Recorded repo({{"a", ""}},
                      {{"a.c", "int first() { return 0; } int main() { return first(); }"}});
  repo.must(
      "cc -finstrument-functions a.c -o ../one && cc -finstrument-functions -Dfirst=second a.c -o "
      "../two");
  repo.record("a", "for p in one two; do rm -f ../staged; cp ../$p ../staged; ../staged; done");
  EXPECT_EQ(repo.records('H'), (Keys{"?", "main", "second"}));
}

TEST_F(Host, WhatCannotBeSeenEnteredGoesByWhoLoaded) {
  build({"one", "two"},
        {{"a.cpp", R"(extern "C" const int table;
__attribute__((no_instrument_function)) static int hidden() { return 11; }
int renamed() { return 21; }
int one() { return hidden() + renamed() + table; }
int two() { return 0; }
)"},
         {"b.c", "const int table = 31;\n"}},
        "-Drenamed=other");
  EXPECT_EQ(edit("11", "1"), loaders);
  EXPECT_EQ(edit("21", "2"), loaders);
  EXPECT_EQ(repo->runs_for("b.c", "31", "3"), loaders);
  EXPECT_EQ(repo->runs_for("b.c", "const", "int strcmp() { return 0; }\nconst"), loaders);
}

TEST_F(Host, CodeThatRunsAtLoadInAnyGuise) {
  build({"one", "two"}, {{"a.cpp", R"(int level;
template <class T> int add(int n = 0) { return level += n; }
struct Reg { Reg(const char*, int (*)(int)) {} };
static Reg reg("11", &add<float>);
static const bool registered = add<int>(21);
static const bool lambda = [] { level = 31; return true; }();
struct Op { static inline bool registered = add<int>(41); };
template <int N> struct R { static bool r; };
template <int N> bool R<N>::r = add<int>(N);
void anchor() { (void)R<51>::r; }
const char* kVersion = "61";
struct Limits { static const int kMost; };
constexpr int Limits::kMost = 71;
int one() { return 0; }
int two() { return 0; }
)"}});
  for (const char* number : {"11", "21", "31", "41", "51", "61", "71"})
    EXPECT_EQ(edit(number, "1"), loaders) << number;
  EXPECT_EQ(edit("int one", "static_assert(true);\nint one"), Keys{});
}

TEST_F(Host, MeaningHiddenByMacrosAndNesting) {
  build({"one", "two"},
        {{"a.cpp", R"(#define CX constexpr
CX int align(int n) { return n + 11; }
int never(int n) { return align(n); }
constexpr int kSize = align(3);
extern "C" int token();
int one() { return kSize; }
int two() { return token(); }
)"},
         {"b.c", "struct tok { enum { NUM, STR } kind; };\nint token() { return STR; }\n"}});
  EXPECT_EQ(edit("11", "1"), Keys{"one"});
  EXPECT_EQ(repo->runs_for("b.c", "NUM,", "NUM, NEW,"), Keys{"two"});
}

TEST_F(Host, ExcludedFilesCountWhole) {
  build({"one", "two"},
        {{"a.cpp", "#include \"skip.h\"\nint one() { return f(); }\nint two() { return 0; }\n"},
         {"skip.h", "inline int f() { return 11; }\n"}},
        "-finstrument-functions-exclude-file-list=skip.h");
  EXPECT_EQ(repo->runs_for("skip.h", "11", "1"), loaders);
}

TEST_F(Host, StrippedBinaryCountsWhole) {
  build({"one", "two"}, {{"a.cpp", "int one() { return 11; }\nint two() { return 0; }\n"}}, "",
        "strip build/app");
  EXPECT_EQ(edit("11", "1"), loaders);
}

}  // namespace
}  // namespace whittle::test
