#include <gtest/gtest.h>

#include "base/json.h"
#include "build/buildmap/mapped_file.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

Json map_of(const Sandbox& repo, const std::string& flags = "--build-dir build") {
  repo.must("whittle map --out ../map.json.gz " + flags);
  return read_json_file(repo.scratch + "/map.json.gz");
}

Json object_of(const Json& map, const std::string& source) {
  for (const Json& object : map["objects"]) {
    if (object["source"] == source) return object;
  }
  throw Error("no object for " + source + ": " + map.value("reason", ""));
}

Keys own_deps(const Json& object) {
  Keys paths = object["deps"];
  std::erase_if(paths, [](auto& path) { return path.starts_with("/usr/"); });
  return paths;
}

// A program and a library that share an archive, with a header that the build generates.
Files host_project() {
  return {{"CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(p C)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_executable(writer writer.c)
add_custom_command(OUTPUT table.h COMMAND writer > table.h DEPENDS writer table.txt)
add_library(core STATIC core.c table.h)
target_include_directories(core PRIVATE ${CMAKE_BINARY_DIR})
add_library(api SHARED "my api.c")
target_link_libraries(api PRIVATE core)
target_compile_options(api PRIVATE -finstrument-functions @${CMAKE_SOURCE_DIR}/flags.rsp)
add_executable(app app.c)
target_link_libraries(app api)
)"},
          {"flags.rsp", "-DANSWER=1\n"},
          {"table.txt", "1\n"},
          {"real.h", "int core(void);\n"},
          {"writer.c",
           "int puts(const char*);\nint main(void) { return puts(\"#define N 0\") < 0; }\n"},
          {"core.c", "#include \"table.h\"\nint core(void) { return N; }\n"},
          {"my api.c", "#include \"real.h\"\nint api(void) { return core() * ANSWER; }\n"},
          {"app.c", "int api(void);\nint main(void) { return api(); }\n"}};
}

void build(const Sandbox& repo, const std::string& flags = "-G Ninja") {
  repo.must("cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON " + flags +
            " && cmake --build build");
}

class Generators : public testing::TestWithParam<const char*> {};

TEST_P(Generators, GiveDependenciesProvenanceAndBinaries) {
  const Sandbox repo(host_project());
  build(repo, GetParam());
  const Json map = map_of(repo);
  EXPECT_EQ(map.value("reason", ""), "");
  EXPECT_EQ(map["commit"], repo.base);
  const Json core = object_of(map, "core.c");
  EXPECT_EQ(own_deps(core), (Keys{"core.c", "table.txt", "writer.c"}));
  EXPECT_EQ(core["generator_inputs"], (Keys{"table.txt", "writer.c"}));
  EXPECT_EQ(core["binaries"], Strings{"libapi.so"});
  EXPECT_EQ(own_deps(object_of(map, "my api.c")), (Keys{"flags.rsp", "my api.c", "real.h"}));
  EXPECT_EQ(object_of(map, "my api.c")["instrumented"], true);
  EXPECT_EQ(object_of(map, "app.c")["binaries"], Strings{"app"});

  repo.must("strip build/libapi.so");
  EXPECT_EQ(map_of(repo)["binaries"], map["binaries"]);
}

INSTANTIATE_TEST_SUITE_P(
    Each, Generators,
    testing::Values("-G Ninja -DCMAKE_C_COMPILER_LAUNCHER=env", "-G 'Unix Makefiles'",
                    "-G 'Unix Makefiles' -DCMAKE_EXPORT_COMPILE_COMMANDS=OFF"));

TEST(Map, MakefilesGiveTheCommandsThatCMakeWouldExport) {
  const Sandbox repo(
      {{"CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.22)\nproject(p C)\nadd_subdirectory(\"a b\")\n"},
       {"a b/CMakeLists.txt", R"(add_executable(app app.c other.c)
target_precompile_headers(app PRIVATE <stdio.h>)
target_compile_definitions(app PRIVATE "TEXT=\"two words\"")
set_source_files_properties(other.c PROPERTIES COMPILE_OPTIONS -finstrument-functions)
)"},
       {"a b/app.c", "int main(void) { return puts(TEXT); }\n"},
       {"a b/other.c", "int other(void) { return 1; }\n"}});
  build(repo, "-G 'Unix Makefiles'");
  const Json exported = map_of(repo);
  repo.must("rm build/compile_commands.json");
  const Json read = map_of(repo);
  EXPECT_EQ(read.value("reason", ""), "");
  EXPECT_EQ(read["objects"], exported["objects"]);
  EXPECT_EQ(object_of(read, "a b/other.c")["instrumented"], true);
}

TEST(Map, EachKindOfDamageIsNamed) {
  const Sandbox repo(host_project());
  build(repo);
  repo.must("cp -a . ../sound");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"touch -d tomorrow real.h", "real.h is newer"},
      {"touch -d tomorrow table.txt", "table.txt is newer"},
      {"echo >> real.h && touch -d yesterday real.h", "real.h is not as the commit has it"},
      {"rm real.h", "real.h is missing"},
      {"rm build/CMakeFiles/app.dir/app.c.o", "it is missing"},
      {"touch -d tomorrow build/CMakeFiles/app.dir/app.c.o", "record in .ninja_deps is older"},
      {"o=build/CMakeFiles/app.dir/app.c.o; truncate -s 200 $o; touch -r ../sound/$o $o",
       "damaged"},
      {"truncate -s -3 build/.ninja_deps", "cut short"},
      {"rm build/.ninja_deps", "no record"},
      {"rm build/compile_commands.json build/build.ninja", "CMAKE_EXPORT_COMPILE_COMMANDS"},
      {"echo @../flags.rsp > flags.rsp", "includes itself"},
      {"echo '{\"table.h\": \"table.h.in\"}' > build/hipify-source-map.json",
       "table.h.in is missing"}};
  for (const auto& [damage, cause] : cases) {
    repo.must(damage);
    const Json map = map_of(repo);
    EXPECT_EQ(map["incomplete"], true) << damage;
    EXPECT_TRUE(contains(map.value("reason", ""), cause))
        << damage << ": " << map.value("reason", "");
    EXPECT_EQ(repo.shell("whittle map --strict --build-dir build --out ../strict.gz").status, 1);
    repo.must("rm -rf build && cp -af ../sound/. .");
  }
  EXPECT_EQ(map_of(repo)["incomplete"], false);
}

TEST(Map, ConfigureTimeProductsNeedProvenance) {
  const Sandbox repo(
      {{"CMakeLists.txt",
        "project(p C)\nconfigure_file(k.in ${CMAKE_SOURCE_DIR}/k.c)\nadd_library(k SHARED k.c)\n"},
       {"k.in", "int k;\n"}});
  build(repo);
  EXPECT_EQ(own_deps(map_of(repo).at("objects").at(0)), (Keys{"CMakeLists.txt", "k.in"}));
  repo.must("touch -d yesterday k.c");  // it was there before the build began
  EXPECT_TRUE(contains(map_of(repo).value("reason", ""), "nothing says what it is made from"));
  repo.write({{".whittle.yaml", "generated: {'*.c': [k.in]}\n"}});
  EXPECT_EQ(own_deps(object_of(map_of(repo), "k.in")), Keys{"k.in"});
  repo.write({{".whittle.yaml", std::nullopt},
              {"build/generated-source-deps.json", R"({"../k.c": ["k.in"]})"}});
  EXPECT_EQ(own_deps(object_of(map_of(repo), "k.in")), Keys{"k.in"});
}

TEST_P(Generators, HiddenInputsOfAMappedFileAreFound) {
  const Sandbox repo({{"CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(p C)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS conf.h)
add_executable(tool tool.c)
add_custom_command(OUTPUT g.h COMMAND tool > g.h COMMAND echo g.h: ${CMAKE_SOURCE_DIR}/listed.h > g.d DEPENDS seed DEPFILE g.d)
add_library(a SHARED a.c g.h)
target_include_directories(a PRIVATE ${CMAKE_BINARY_DIR})
)"},
                      {"conf.h", "\n"},
                      {"listed.h", "\n"},
                      {"seed", "\n"},
                      {"a.c", "#include \"g.h\"\n"},
                      {"tool.c", "#include \"conf.h\"\nint main(void) { return 0; }\n"}});
  build(repo, GetParam());
  EXPECT_EQ(own_deps(object_of(map_of(repo), "a.c")),
            (Keys{"a.c", "conf.h", "listed.h", "seed", "tool.c"}));
  repo.must("git clone -q . ../other");
  EXPECT_EQ(map_of(repo, "--build-dir build --repo ../other")["incomplete"], true);
}

TEST(Map, SourcesWithNoGitNeedACommit) {
  const Sandbox repo(host_project());
  build(repo);
  repo.must("rm -rf .git");
  EXPECT_TRUE(contains(map_of(repo).value("reason", ""), "--commit"));
  const Json map = map_of(repo, "--build-dir build --commit " + repo.base);
  EXPECT_EQ(map["incomplete"], false);
  EXPECT_EQ(own_deps(object_of(map, "core.c")), (Keys{"core.c", "table.txt", "writer.c"}));
}

TEST(Map, CachedMapIsStampedOnlyIfItsSourcesAreUnchanged) {
  const Sandbox repo(host_project());
  build(repo);
  repo.must("whittle map --build-dir build --out ../cached.gz");
  const std::string later = repo.commit({{"README.md", "x"}});
  const Json stamped = map_of(repo, "--reuse ../cached.gz");
  EXPECT_EQ(stamped["commit"], later);
  EXPECT_EQ(stamped["incomplete"], false);
  for (const char* path : {"table.txt", "CMakeLists.txt"}) {
    repo.commit({{path, "x"}});
    EXPECT_TRUE(contains(map_of(repo, "--reuse ../cached.gz").value("reason", ""),
                         std::string(path) + " has changed"));
  }
}

TEST(Map, CachedMapIsRefusedIfTheBuildMayPickUpANewFile) {
  const Sandbox repo(merged(host_project(), {{"spare/old.c", ""}}));
  build(repo);
  repo.must("whittle map --build-dir build --out ../cached.gz && rm -r build");
  for (const std::string path : {"plugins/new.cpp", "first/real.h", "more.txt", "docs/new.md"}) {
    repo.commit({{path, "x"}});
    EXPECT_EQ(map_of(repo, "--reuse ../cached.gz").value("reason", ""),
              path == "docs/new.md" ? ""
                                    : "cannot reuse the cached map: " + path +
                                          " is new, and the build may pick it up");
    repo.must("git reset -q --hard HEAD^");
  }
}

TEST_P(Generators, NewFlagsNeedANewBuild) {
  const Sandbox repo(host_project());
  build(repo, GetParam());
  for (const std::string flag : {"-DCMAKE_C_FLAGS=-O1", "-DCMAKE_EXE_LINKER_FLAGS=-s"}) {
    repo.must("cmake -B build " + flag);
    EXPECT_TRUE(contains(map_of(repo).value("reason", ""), "has changed since it was made"))
        << flag;
    repo.must("cmake --build build && cmake -B build");
    EXPECT_EQ(map_of(repo).value("reason", ""), "") << flag;
  }
}

TEST(Map, ASubmoduleMustBeAsItsCommitHasIt) {
  const Sandbox inner(Files{{"lib.h", "enum { kOne = 1 };\n"}});
  const Sandbox repo({{"CMakeLists.txt", "project(p C)\nadd_library(a SHARED a.c)\n"},
                      {"a.c", "#include \"sub/lib.h\"\n"}});
  repo.must("git -c protocol.file.allow=always submodule -q add " + inner.root + " sub");
  repo.commit();
  build(repo);
  EXPECT_EQ(map_of(repo).value("reason", ""), "");
  repo.must("sed -i s/1/2/ sub/lib.h && cmake --build build");
  EXPECT_TRUE(contains(object_of(map_of(repo), "a.c").value("opaque", ""), "submodule"));
}

TEST(Map, WhatTheBuildWroteElsewhereIsTracedOrDoubted) {
  const Sandbox repo({{"CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(p C)
set(stage ${CMAKE_SOURCE_DIR}/../stage)
include_directories(${stage})
file(COPY api/copied.h DESTINATION ${stage})
configure_file(api/set.in ${stage}/set.h)
add_custom_target(late COMMAND sleep 0.1 COMMAND sed s/1/2/ ${CMAKE_SOURCE_DIR}/api/set.in > ${stage}/late.h)
add_library(a SHARED copied.c set.c late.c)
add_dependencies(a late)
)"},
                      {"api/copied.h", "enum { kCopied };\n"},
                      {"api/set.in", "enum { kSet = 1 };\n"},
                      {"copied.c", "#include <copied.h>\n"},
                      {"set.c", "#include <set.h>\n"},
                      {"late.c", "#include <late.h>\n"}});
  build(repo);
  const Json map = map_of(repo);
  EXPECT_TRUE(own_deps(object_of(map, "copied.c")).contains("api/copied.h"));
  EXPECT_TRUE(has(object_of(map, "set.c")["generator_inputs"], "api/set.in"));
  EXPECT_TRUE(contains(object_of(map, "late.c").value("opaque", ""), "during the build"));
}

TEST(Map, AnEarlierMapIsNeverLeftBehind) {
  const Sandbox repo({{".whittle.yaml", "typo: 1\n"}, {"old.gz", "old"}});
  EXPECT_EQ(repo.shell("whittle map --build-dir build --out old.gz").status, 2);
  EXPECT_NE(repo.shell("test -e old.gz").status, 0);
}

TEST(HipifyManifest, RecordsWhatATranslatorOrPyTorchMade) {
  const Sandbox repo({{"src/a.cu", "cudaFree\n"},
                      {"src/same.h", "1"},
                      {"out/same.h", "1"},
                      {"out/b.hip", "2"},
                      {"src/b.cu", "3"}});
  repo.must(WHITTLE_SOURCE
            "/tools/hipify_manifest.py --manifest-dir out src/a.cu out/a.hip -- sed s/cuda/hip/");
  repo.must("PYTHONPATH=" WHITTLE_SOURCE
            "/tools python3 -Bc \"import hipify_manifest as m; m.add_torch_result('out', "
            "{'out/b.cu': {'hipified_path': 'out/b.hip'}}, 'src')\"");
  EXPECT_EQ(repo.must("cat out/a.hip"), "hipFree");
  EXPECT_EQ(
      replace_all(read_json_file(repo.root + "/out/hipify-source-map.json").dump(), repo.root, ""),
      R"({"/out/a.hip":"/src/a.cu","/out/b.hip":"/src/b.cu","/out/same.h":"/src/same.h"})");
}

class Example : public testing::Test {
 protected:
  Json build_and_map(const std::string& flags, const std::string& target) {
    repo.must("cp -r " WHITTLE_SOURCE "/examples/kernels/. .");
    repo.base = repo.commit();
    build(repo, "-G Ninja " + flags);
    const std::string listing = "find build -type f -printf '%p %s %T@\\n' | sort";
    const std::string before = repo.must(listing);
    Json map = map_of(repo, "--strict --build-dir build --target " + target);
    EXPECT_EQ(repo.must(listing), before) << "the build tree must not change";
    EXPECT_EQ(own_deps(object_of(map, "src/reduce.cu")).count("src/fast_math.cuh"), 1U);
    EXPECT_EQ(object_of(map, "src/transpose.cu")["symbols"],
              Strings{"_ZN3ops12_GLOBAL__N_116transpose_kernelEPKfPfii"});
    EXPECT_FALSE(contains(map.dump(), "build/"));
    return map;
  }

  Sandbox repo{{}};
};

TEST_F(Example, CudaMapNarrowsAnEditToOneOp) {
  const Json map = build_and_map("-DCMAKE_CUDA_ARCHITECTURES=90", "h100");
  KernelEvidence table{{}, {}};
  const Strings symbols = object_of(map, "src/elementwise.cu")["symbols"];
  for (const std::string op : {"scale", "Relu", "Sigmoid"}) {
    for (const std::string& symbol : symbols) {
      if (contains(symbol, op)) table.launched[lower(op) + "-h100"] = {symbol};
    }
  }
  table.write(repo.scratch, repo.base);
  repo.must(
      "whittle import --evidence ../evidence --kernel-map ../map.json.gz --kernel-table "
      "../table.json");
  const Keys keys = repo.runs_for("src/elementwise.cu", "1.0f +", "2.0f +");
  EXPECT_TRUE(keys.contains("sigmoid-h100") && keys.contains("relu-mi300"));
  EXPECT_FALSE(keys.contains("relu-h100") || keys.contains("scale-h100"));
}

TEST_F(Example, RocmKernelsAreWhatLlvmFinds) {
  const Json map = build_and_map(
      "-DROCM=ON -DCMAKE_CXX_COMPILER=hipcc '-DCMAKE_CXX_FLAGS=--offload-arch=gfx90a "
      "--offload-arch=gfx1030'",
      "mi300");
  EXPECT_EQ(map["backend"], "rocm");
  EXPECT_EQ(map["offload_targets"].size(), 2U);
  for (const std::string name : {"elementwise", "reduce", "transpose"}) {
    const Json object = object_of(map, "src/" + name + ".cu");
    EXPECT_EQ(
        join(object["symbols"], "\n"),
        repo.must(
            "llvm-objcopy-19 --dump-section .hip_fatbin=../bundle build/" +
            object["object"].get<std::string>() +
            " /dev/null && "
            "clang-offload-bundler-19 --unbundle --type=o --input=../bundle --output=../gpu "
            "--targets=hipv4-amdgcn-amd-amdhsa--gfx90a && "
            "llvm-readelf-19 -sW ../gpu | sed -n 's/.* \\(.*\\)\\.kd$/\\1/p' | LC_ALL=C sort -u"));
  }
}

}  // namespace
}  // namespace whittle::test
