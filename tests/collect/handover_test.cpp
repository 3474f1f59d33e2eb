// What a step makes of a source reaches the steps after it, wherever it is put.
#include "support/built.h"
#include "support/python.h"

namespace whittle::test {
namespace {

const Files kShipped{
    {"ops.c", "int add(int n) { return n + 11; }\nint mul(int n) { return n * 11; }\n"},
    {"app.c", "int add(int);\nint main(int n, char** v) { return add(n) == 0; }\n"},
    {"CMakeLists.txt",
     cmake_lists("add_library(ops SHARED ops.c)\nadd_executable(app app.c)\n"
                 "target_link_libraries(app ops)\nset_target_properties(app PROPERTIES "
                 "INSTALL_RPATH $ORIGIN/../lib)\ninstall(TARGETS ops app)\n")}};

TEST(Handover, WhatSteersAnInstallationRunsItsUsers) {
  const BuiltProject repo(
      std::string(kCMake) + " && rm -rf ../stage && cmake --install build --prefix ../stage",
      {{"installed", "../stage/bin/app"}, {"other", "true"}}, kShipped);
  EXPECT_EQ(repo.compared("CMakeLists.txt", "TARGETS ops app", "TARGETS app"), Keys{"installed"});
  EXPECT_EQ(repo.compared("ops.c", "n + 11", "n + 12"), Keys{"installed"});
  EXPECT_EQ(repo.compared("app.c", "int add(int);", "int add(int);  // why"), Keys{});
}

TEST(Handover, APackOrALogOutsideTheBuildRunsItsReadersForAnySource) {
  const BuiltProject repo(
      "cmake -B build -G Ninja && ninja -C build > ../log && tar -cf ../pack.tar build/libops.so",
      {{"pack", "build/app && grep -qa mul ../pack.tar"},
       {"log", "build/app && ! grep warning ../log"},
       {"plain", "build/app"}},
      kShipped);
  EXPECT_EQ(repo.runs_for("ops.c", "n * 11", "n * 12"), (Keys{"build", "pack", "log"}));
  EXPECT_EQ(repo.compared("ops.c", "n * 11", "n * 12"), (Keys{"pack", "log"}));
}

TEST(Handover, AFunctionThatLosesItsExportRunsWhoLoadedItsLibrary) {
  const BuiltProject repo(kCMake, {{"app", "build/app"}}, kShipped);
  EXPECT_EQ(repo.compared("ops.c", "n * 11", "n * 12"), Keys{});
  EXPECT_EQ(repo.compared("ops.c", "int mul", "__attribute__((visibility(\"hidden\"))) int mul"),
            Keys{"app"});
}

using Handovers = PythonTest;

TEST_F(Handovers, AModuleThatIsJoinedIntoAnotherFileRunsThatFilesUsers) {
  const Recorded repo({{"a", "mkdir out; cat lib/core.py lib/about.py > out/one.py; cp -r lib out"},
                       {"joined", python + "-B -c 'import lib.about, out.one'"},
                       {"copied", "cd out; " + python + "-B -c 'import lib.core'"}},
                      {{".gitignore", "out\n"},
                       {"lib/__init__.py", ""},
                       {"lib/about.py", "VERSION = 1\n"},
                       {"lib/core.py", "def one():\n    return 1\n"}},
                      {{"joined", "depends_on: a"}, {"copied", "depends_on: a"}});
  repo.record_all();
  EXPECT_EQ(repo.runs_for("lib/core.py", "return 1", "return 2"), (Keys{"a", "joined"}));
}

}  // namespace
}  // namespace whittle::test
