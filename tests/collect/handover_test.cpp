// What a step makes of a source reaches the steps after it, wherever it is put.
#include "base/json.h"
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

TEST(Handover, AProductThatIsRenamedWhereNoRecordingSeesRunsItsReaders) {
  const Commands readers{{"renamed", "../other.bin"},
                         {"unzipped", "../pack.tar"},
                         {"fetched", "build/../got.bin"},
                         {"cached", "old.bin"},
                         {"unrelated", "../script"}};
  Commands steps{{"build", ""}};
  Commands attributes{{"build", "whittle: {map: build}"}};
  for (const auto& [key, file] : readers) {
    steps[key] = "";
    attributes[key] = "depends_on: build";
  }
  const Recorded repo(steps, merged(kShipped, {{".gitignore", "build\n*.bin\n"}}), attributes);
  const std::string build = kCMake + std::string(" && tar -czf ../pack.tgz build/libops.so");
  repo.must("echo data > old.bin; touch -d yesterday old.bin");
  repo.record("build", build);
  repo.must(
      "whittle map --build-dir build --out ../main.gz; cp ../pack.tgz ../other.bin\n"
      "gunzip < ../pack.tgz > ../pack.tar; xz < ../pack.tar > got.bin; echo true > ../script");
  for (const auto& [key, file] : readers) repo.record(key, "build/app && cksum " + file);
  repo.collect("--map ../main.gz");
  repo.edit("ops.c", "n * 11", "n * 12");
  const Keys expected{"build", "renamed", "unzipped", "fetched"};
  EXPECT_EQ(repo.runs(), expected);
  repo.must(build + "; rm got.bin; whittle map --build-dir build --out ../head.gz");
  EXPECT_EQ(Keys(parse_json(repo.generate("--format keys --map ../head.gz").out)), expected);
}

TEST(Handover, AStepThatMeasuresAProductRunsForAnyOfItsCode) {
  const BuiltProject repo(kCMake,
                          {{"stat", "build/app; [ $(stat -c %s build/libops.so) -lt 99999 ]"},
                           {"find", "build/app; ! find build/libops.so -size +1M | grep ."},
                           {"shown", "build/app; ls -l build/libops.so; du build/libops.so"}},
                          kShipped);
  EXPECT_EQ(repo.runs_for("ops.c", "n * 11", "n * 12"), (Keys{"build", "stat", "find"}));
  EXPECT_EQ(repo.compared("ops.c", "n * 11", "n * 12"), (Keys{"stat", "find"}));
}

using Handovers = PythonTest;

TEST_F(Handovers, ALibraryThatNoIndexGaveMayBeTheProjectsUnderAnyName) {
  const Commands libraries{
      {"indexed", "site-packages/indexed/_c.so"}, {"local", "site-packages/local/_c.so"},
      {"own", "site-packages/mine/_c.so"},        {"copied", "site-packages/fast.so"},
      {"hidden", ".local/lib/libfast.so"},        {"conda", ".env/lib/libfast.so"},
      {"beside_conda", ".env/lib/libquick.so"},   {"toolchain", ".rustup/lib/libstd.so"}};
  Commands steps{{"reader", "cat src/ops.def"}};
  for (const auto& [key, path] : libraries)
    steps[key] = python + "-Bc 'import ctypes; ctypes.CDLL(\"../" + path + "\")'";
  const Recorded repo(
      steps, {{"src/ops.def", ""},
              {"pyproject.toml", "[project]\nname = \"Own-Ops\"\n"},
              {"../site-packages/indexed-1.dist-info/RECORD", "indexed/_c.so,,\n"},
              {"../site-packages/own_ops-1.dist-info/RECORD", "mine/_c.so,,\n"},
              {"../site-packages/local-1.dist-info/RECORD", "local/_c.so,,\n"},
              {"../site-packages/local-1.dist-info/direct_url.json", R"({"url": "file:///src"})"},
              {"../.env/conda-meta/fast-1-0.json", R"({"files": ["lib/libfast.so"]})"}});
  repo.must("echo 'int one;' | cc -shared -xc - -o ../any.so");
  for (const auto& [key, path] : libraries) repo.must("install -D ../any.so ../" + path);
  repo.record_all();
  // One step reads the file, but a generator may too.
  EXPECT_EQ(repo.runs_for({{"src/ops.def", "1"}}),
            (Keys{"reader", "local", "own", "copied", "hidden", "beside_conda"}));
}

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
