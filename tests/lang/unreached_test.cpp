// What an edit of C++ does to steps that never entered the edited function, judged from the
// sources.
#include <gtest/gtest.h>

#include "support/built.h"

namespace whittle::test {
namespace {

// The step `caller` enters `called`, and `loader` only starts the program.
BuiltProject app_of(const std::string& cmake, const Files& files) {
  return {kCMake,
          {{"caller", "build/app 1"}, {"loader", "build/app"}},
          merged({{"CMakeLists.txt", cmake_lists("add_executable(app main.c a.cpp)\n" + cmake)},
                  {"main.c",
                   "int called(int);\nint main(int n, char** v) { if (n > 1) called(n); }\n"}},
                 files)};
}

const Keys kCaller{"build", "caller"};
const Keys kLoaders{"build", "caller", "loader"};

TEST(Unreached, AMemberOfAnArchiveThatActsUnusedMayComeOrGo) {
  const std::string registers = "int add_format();\nstatic int registered = add_format();\n";
  const BuiltProject repo = app_of(
      "add_library(parts STATIC csv.cpp xml.cpp front.cpp kept.cpp plain.cpp hook.cpp)\n"
      "target_sources(app PRIVATE b.cpp)\ntarget_link_libraries(app parts)\n",
      {{"csv.cpp", registers + "int csv() { return 1; }\n"},
       {"xml.cpp", registers + "int xml() { return 2; }\n"},
       {"kept.cpp", registers + "int kept() { return 3; }\n"},
       {"front.cpp", "int xml();\nint front() { return xml(); }\n"},
       {"plain.cpp", "int plain() { return 4; }\n"},
       {"hook.cpp", "int hook() { return 5; }\nint with_hook() { return 6; }\n"},
       {"b.cpp",
        "int kept(), formats;\nint add_format() { return ++formats; }\n"
        "__attribute__((weak)) int hook() { return 0; }\nint keeps() { return kept(); }\n"},
       {"a.cpp", R"(int csv(), front(), kept(), plain(), with_hook();
constexpr bool kCsv = true;
static inline int wrapped() { return front(); }
int about() { return kCsv ? csv() : 0; }
extern "C" int called(int n) { return n * n + 11; }
)"}});
  EXPECT_EQ(repo.runs_for("a.cpp", "csv() : 0", "0 : 0"), kLoaders);
  EXPECT_EQ(repo.runs_for("a.cpp", "= true", "= false"), kLoaders);
  for (const char* call : {"front()", "wrapped()", "with_hook()"})
    EXPECT_EQ(repo.runs_for("a.cpp", "11", call), kLoaders) << call;
  for (const char* call : {"12", "plain()", "kept()"})
    EXPECT_EQ(repo.runs_for("a.cpp", "11", call), kCaller) << call;
  // An edited object may be about to let go of its members.
  repo.edit("b.cpp", "return 0", "return 7");
  EXPECT_EQ(repo.runs(), Keys{"build"});
  EXPECT_EQ(repo.runs_for("a.cpp", "11", "kept()"), kLoaders);
}

TEST(Unreached, SoMayAMemberOfAnotherProjectsArchive) {
  const std::string registers = "int add_format();\nstatic int registered = add_format();\n";
  const BuiltProject repo = app_of(
      "set(lib ${CMAKE_SOURCE_DIR}/../lib)\n"
      "execute_process(COMMAND sh -c \"c++ -fPIC -c *.cpp && ar rc libparts.a *.o\" "
      "WORKING_DIRECTORY ${lib})\n"
      "target_sources(app PRIVATE b.cpp)\ntarget_link_libraries(app ${lib}/libparts.a)\n",
      {{"../lib/csv.cpp", registers + "int csv() { return 1; }\n"},
       {"../lib/xml.cpp", registers + "int xml() { return 2; }\n"},
       {"../lib/kept.cpp", registers + "int kept() { return 3; }\n"},
       {"../lib/front.cpp", "int xml();\nint front() { return xml(); }\n"},
       {"../lib/plain.cpp", "int plain() { return 4; }\n"},
       {"b.cpp",
        "int kept(), formats;\nint add_format() { return ++formats; }\n"
        "int keeps() { return kept(); }\n"},
       {"a.cpp", R"(int csv(), front(), kept(), plain();
int about() { return csv(); }
extern "C" int called(int n) { return n * n + 11; }
)"}});
  EXPECT_EQ(repo.runs_for("a.cpp", "return csv()", "return 0"), kLoaders);
  EXPECT_EQ(repo.runs_for("a.cpp", "11", "front()"), kLoaders);
  for (const char* call : {"12", "plain()", "kept()"})
    EXPECT_EQ(repo.runs_for("a.cpp", "11", call), kCaller) << call;
}

TEST(Unreached, AMapThatKnowsNoMembersDoubtsEveryCallOutOfTheObject) {
  const BuiltProject repo =
      app_of("target_sources(app PRIVATE b.cpp)\n",
             {{"b.cpp", "int other() { return 1; }\n"},
              {"a.cpp", "int other();\nextern \"C\" int called(int n) { return n * n + 11; }\n"}});
  EXPECT_EQ(repo.runs_for("a.cpp", "11", "other()"), kCaller);
  repo.must("gzip -dc ../main.gz | sed s/knows_members/later/ > ../old.json");
  repo.collect("--map ../old.json");
  EXPECT_EQ(repo.runs_for("a.cpp", "11", "other()"), kLoaders);
  EXPECT_EQ(repo.runs_for("a.cpp", "11", "12"), kCaller);
}

TEST(Unreached, ATemplateRegistersItselfThroughAnother) {
  const BuiltProject repo = app_of("", {{"a.cpp", R"(int level;
template <int N> struct Registered { static inline int done = (level += N); };
template <int N> int inner() { return Registered<N>::done; }
template <int N> struct Outer { int get() { return inner<N>(); } };
#define USE(n) Outer<n>().get()
int anchor() { return USE(21); }
extern "C" int called(int n) { return n * n + 11; }
)"}});
  EXPECT_EQ(repo.runs_for("a.cpp", "21", "22"), kLoaders);
  EXPECT_EQ(repo.runs_for("a.cpp", "11", "anchor()"), kCaller);
}

TEST(Unreached, AFunctionMayLoseItsExport) {
  const BuiltProject repo =
      app_of("", {{"a.h", R"(#define SHOWN __attribute__((visibility("default")))
#define API SHOWN
extern "C" API int declared(int);
)"},
                  {"a.cpp", R"(#include "a.h"
int declared(int) { return 1; }
extern "C" { int in_block() { return 2; } }
extern "C" __attribute__((visibility("protected"))) int marked() { return 3; }
namespace own { __attribute__((visibility("default"))) int mangled() { return 4; } }
extern "C" int called(int n) { return n * n + 11; }
)"}});
  EXPECT_EQ(repo.runs_for("a.h", "API int", "int"), kLoaders);
  EXPECT_EQ(repo.runs_for("a.h", "default", "hidden"), kLoaders);
  EXPECT_EQ(repo.runs_for("a.cpp", "extern \"C\" { int in_block() { return 2; } }",
                          "int in_block() { return 2; }"),
            kLoaders);
  EXPECT_EQ(repo.runs_for("a.cpp", "protected", "hidden"), kLoaders);
  EXPECT_EQ(repo.runs_for("a.cpp", "default", "hidden"), kLoaders);
  EXPECT_EQ(repo.runs_for("a.h", "extern", "API int undefined();\nextern"), Keys{"build"});
  EXPECT_EQ(repo.runs_for("a.cpp", "called(int n) {", "called(int m) { int n = m;"), kCaller);
}

TEST(Unreached, ALibraryMayBeLeftWithAnUndefinedSymbol) {
  const BuiltProject repo =
      app_of("add_library(b SHARED b.cpp)\ntarget_link_libraries(app -Wl,--no-as-needed b)\n",
             {{"b.cpp", "namespace own {\nint declared();\nint idle() { return 21; }\n}\n"},
              {"a.cpp", "extern \"C\" int called(int n) { return n * n + 1; }\n"}});
  EXPECT_EQ(repo.runs_for("b.cpp", "21", "declared()"), kLoaders);
  EXPECT_EQ(repo.runs_for("b.cpp", "21", "22"), Keys{"build"});
}

TEST(Unreached, AnAttributeThatIsNotKnownMayActAtLoad) {
  const BuiltProject repo = app_of("", {{"a.cpp", R"(#define inner __attribute__((__constructor__))
#define early inner
int level;
extern "C" int called(int n) { return n * n + 11; }
)"}});
  const auto with = [&](const std::string& words) {
    return repo.runs_for("a.cpp", "extern", words + " static void f() { level = 1; }\nextern");
  };
  EXPECT_EQ(with("__attribute__((__constructor__(101)))"), kLoaders);
  EXPECT_EQ(with("early"), kLoaders);
  EXPECT_EQ(with("[[gnu::cold, maybe_unused]] __attribute__((aligned(sizeof(long))))"),
            Keys{"build"});
}

TEST(Unreached, AHeaderFromElsewhereMayReadAMacro) {
  // It is older than the build, as a library's header is.
  const Sandbox library(Files{{"lib.h", R"(/* OWN is only in a comment. */
static inline int lib_size() { return LIB_SIZE + lib_slack; }
)"}});
  const BuiltProject repo =
      app_of("target_sources(app PRIVATE b.cpp)\ninclude_directories(" + library.root + ")\n",
             {{"settings.h",
               "#define BASE 21\n#define LIB_SIZE (BASE + 31)\n#define lib_slack 41\n"
               "#define OWN 51\n"},
              {"a.cpp", R"(#include "settings.h"
#include <lib.h>
int sized() { return lib_size(); }
extern "C" int called(int n) { return n * n + LIB_SIZE + lib_slack + OWN; }
)"},
              {"b.cpp", "#define ALONE 61\nint alone() { return ALONE; }\n"}});
  for (const char* number : {"21", "31", "41"})
    EXPECT_EQ(repo.runs_for("settings.h", number, "9"), kLoaders) << number;
  EXPECT_EQ(repo.runs_for("settings.h", "51", "9"), kCaller);

  repo.must("gzip -dc ../main.gz | sed s/outside_words/later/ > ../old.json");
  repo.collect("--map ../old.json");
  EXPECT_EQ(repo.runs_for("settings.h", "51", "9"), kLoaders);
  EXPECT_EQ(repo.runs_for("b.cpp", "61", "9"), Keys{"build"});
}

TEST(Unreached, CodeThatTakesItsLineChangesWhenItMoves) {
  const std::string head = R"(#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#define LOG(text) printf("%d: %s\n", __LINE__, text)
#define CHECK(x) if (!(x)) return printf("%d\n", __LINE__)
static void must(bool fine, int line) { if (fine) return; printf("%d\n", line); abort(); }
#define MUST(x) must(x, __LINE__)
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define UNIQUE JOIN(name, __LINE__)
static int here(int line = __builtin_LINE()) { return line; }
)";
  for (const auto& [body, moves] : std::map<std::string, bool>{
           {"return __LINE__;", true},
           {"return LOG(\"x\");", true},
           {"return here();", true},
           {"int UNIQUE = 0; assert(n); CHECK(n); MUST(n); return 0;", false}}) {
    const BuiltProject repo =
        app_of("", {{"a.cpp", head + "// above\nextern \"C\" int called(int n) { " + body +
                                  " }\n// below\n"}});
    EXPECT_EQ(repo.runs_for("a.cpp", "// above", "// above\n// it").contains("caller"), moves)
        << body;
    EXPECT_EQ(repo.runs_for("a.cpp", "// below", "// below\n// it"), Keys{"build"}) << body;
  }
}

TEST(Unreached, SoDoesCodeThatAnotherProjectsMacroGivesItsLine) {
  const std::string header = R"(#include <assert.h>
#include <stdio.h>
#define LOG_INFO(text) \
  printf("%d: %s\n", __LINE__, text)
#  define LOG(level, text) LOG_##level(text)
#define lib_trace() printf("%d\n", __LINE__)
inline void report_failure(bool fine, int line) { if (!fine) printf("%d\n", line); }
#define LIB_CALL(x) report_failure(x, __LINE__)
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define REGISTER(name) static int place_of_##name = __LINE__
struct Location { static int current(int line = __builtin_LINE()) { return line; } };
#define WHERE Location::current()
#define UNIQUE JOIN(name, __LINE__)
)";
  for (const auto& [body, moves] : std::map<std::string, bool>{
           {"return LOG(INFO, \"x\");", true},
           {"return OWN();", true},
           {"return WHERE;", true},
           {"int UNIQUE = 0; assert(n); LIB_CALL(n); REGISTER(op); return 0;", false}}) {
    const BuiltProject repo = app_of("include_directories(../include)\n",
                                     {{"../include/lib.h", header},
                                      {"a.cpp",
                                       "#include <lib.h>\n#define OWN() lib_trace()\n// above\n"
                                       "extern \"C\" int called(int n) { " +
                                           body + " }\n"}});
    EXPECT_EQ(repo.runs_for("a.cpp", "// above", "// above\n// it"),
              moves ? kCaller : Keys{"build"})
        << body;
  }
}

TEST(Unreached, WhatLooksLikeACommentMayBeNoneInAnotherLanguage) {
  const Recorded repo({{"loader", "build/app"}},
                      {{".gitignore", "build\n"},
                       {"CMakeLists.txt",
                        cmake_lists("add_executable(app a.c b.other)\n"
                                    "set_source_files_properties(b.other PROPERTIES LANGUAGE C)")},
                       {"a.c", "#include \"a.data\"\nint main(void) { return 0; } // 11\n"},
                       {"a.data", "// 11\n"},
                       {"b.other", "#include \"b.inc\"\nint other; // 11\n"},
                       {"b.inc", "// 11\n"}});
  repo.must(std::string(kCMake) + " && whittle map --strict --build-dir build --out ../m.gz");
  repo.record_all("--map ../m.gz");
  EXPECT_EQ(repo.runs_for("a.c", "11", "9"), Keys{});
  for (const char* path : {"a.data", "b.other", "b.inc"})
    EXPECT_EQ(repo.runs_for(path, "11", "9"), Keys{"loader"}) << path;
}

TEST(Unreached, AStepThatOnlyLooksAtAProgramMayWeighIt) {
  const BuiltProject repo(
      kCMake,
      {{"size", "test $(stat -c %s build/app) -lt 99000"},
       {"other", "test -x build/app && build/other"}},
      {{"CMakeLists.txt", cmake_lists("add_executable(app a.c)\nadd_executable(other b.c)")},
       {"a.c", "char table[11] = {1};\nint main(void) { return 0; }\n"},
       {"b.c", "int main(int n, char** v) { return n > 5; }\n"}});
  EXPECT_EQ(repo.runs_for("a.c", "11", "99000"), (Keys{"build", "size"}));
  EXPECT_EQ(repo.compared("a.c", "11", "99000"), Keys{"size"});
}

}  // namespace
}  // namespace whittle::test
