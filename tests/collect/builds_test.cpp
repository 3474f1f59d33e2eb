#include <gtest/gtest.h>

#include "support/recorded.h"

namespace whittle::test {
namespace {

constexpr const char* kConfigure = "cmake -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON && ";

// The step `build` makes the programs a and b, of which a links the archive core. Other steps
// follow it.
class Builds : public testing::Test {
 protected:
  void record(const std::string& build, Commands commands = {}, const std::string& cmake = "",
              const std::string& before = "true") {
    commands.insert({{"a", "build/a"}, {"b", "build/b"}});
    Commands attributes;
    for (const auto& [key, command] : commands) attributes[key] = "depends_on: build";
    Commands all = commands;
    all["build"] = build;
    repo = std::make_unique<Recorded>(
        all,
        Files{
            {"CMakeLists.txt",
             "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_library(core STATIC core.c)\n"
             "add_executable(a a.c)\ntarget_link_libraries(a core)\nadd_executable(b b.c)\n" +
                 cmake},
            {".gitignore", "build"},
            {"limit.h", "enum { kLimit = 11 };\n"},
            {"core.c", "#include \"limit.h\"\nint core(void) { return kLimit < 0; }\n"},
            {"a.c", "int core(void);\nint main(void) { return core(); }\n"},
            {"b.c", "int main(void) { return 22 < 0; }\n"}},
        attributes);
    repo->must(before);
    ASSERT_TRUE(build.empty() || repo->record("build", build).status == 0);
    for (const auto& [key, command] : commands)
      ASSERT_EQ(repo->record(key, command).status, 0) << key;
    repo->must("whittle map --strict --build-dir build --out ../m.json.gz");
    repo->collect("--map ../m.json.gz");
  }

  Keys runs_for_limit() const { return repo->runs_for("limit.h", "11", "12"); }

  const std::string cold = std::string(kConfigure) + "ninja -C build";
  const Keys all{"build", "a", "b"};
  std::unique_ptr<Recorded> repo;
};

TEST_F(Builds, ListedCompilesLinksAndCopiesDoNotReachConsumers) {
  record(cold + " && tar cf ../out.tar build/a build/libcore.a");
  EXPECT_EQ(runs_for_limit(), (Keys{"build", "a"}));
  EXPECT_EQ(repo->runs_for("b.c", "22", "23"), (Keys{"build", "b"}));
}

TEST_F(Builds, AConsumerThatRunsNothingOfTheBuildGotSomethingElseFromIt) {
  record(cold + " > ../log", {{"warnings", "! grep warning ../log"}});
  EXPECT_EQ(runs_for_limit(), (Keys{"build", "a", "warnings"}));
}

TEST_F(Builds, AnyOtherReadOfASourceDoes) {
  record(cold + " && cc -c core.c -o ../second.o", {}, "file(STRINGS b.c lines)");
  EXPECT_EQ(runs_for_limit(), all);
  EXPECT_EQ(repo->runs_for("b.c", "22", "23"), all);
  EXPECT_EQ(repo->runs_for("a.c", "core();", "!!core();"), (Keys{"build", "a"}));
}

TEST_F(Builds, AWarmBuildShowsNothingOfWhatElseReadsASource) {
  record("ninja -C build", {}, "", cold);
  EXPECT_EQ(runs_for_limit(), all);
}

TEST_F(Builds, NorDoesOneThatWasNotRecorded) {
  record("", {}, "", cold);
  EXPECT_EQ(runs_for_limit(), all);
}

// Each also runs b, or else the build's own reads would reach it.
TEST_F(Builds, AProductCountsForWhoeverReadsIt) {
  record(cold,
         {{"links", "echo 'int main(){}' | cc -xc - -xnone build/libcore.a -o ../x && build/b"},
          {"links-none", "echo 'int main(){}' | cc -xc - -L.. -lm -o ../y && build/b"},
          {"symbols", "nm build/a && build/b"},
          {"packs", "cp build/a ../copy && build/b"},
          {"reads-copy", "nm ../copy && build/b"},
          {"other", "nm build/b && build/b"},
          {"via-linker", "$(ldd build/a | grep -o '/[^ ]*ld-linux[^ ]*' | head -1) build/a"}});
  EXPECT_EQ(runs_for_limit(),
            (Keys{"build", "a", "links", "symbols", "packs", "reads-copy", "via-linker"}));
}

TEST_F(Builds, AProductThatTheProducerReadsReachesItsConsumers) {
  record(cold + " && nm build/a > ../symbols");
  EXPECT_EQ(runs_for_limit(), all);
}

TEST(BuildsElsewhere, AnArchiveThatALinkerOnlySoughtIsNoProduct) {
  const Recorded repo(
      {{"app", "build/app"}, {"links", "echo 'int main(){}' | cc -xc - -L.. -lm -o ../x"}},
      {{".gitignore", "build"},
       {"app.c", "int main(void) { return 22 < 0; }\n"},
       {"CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(app app.c)\n"}});
  repo.must(std::string(kConfigure) +
            "ninja -C build && whittle map --build-dir build --out ../m.json.gz");
  repo.record_all("--map ../m.json.gz");
  EXPECT_EQ(repo.runs_for("app.c", "22", "23"), Keys{"app"});
}

}  // namespace
}  // namespace whittle::test
