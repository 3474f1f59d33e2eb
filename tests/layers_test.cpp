// The layers of docs/dev/architecture.md, checked by what each file includes.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "base/path.h"
#include "base/tree.h"

namespace whittle::test {
namespace {

struct Include {
  std::string file;
  std::string folder;  // of src/, or "recorder"
  std::string header;  // with its opening bracket or quote
};

std::vector<Include> includes() {
  const DiskTree tree(WHITTLE_SOURCE);
  std::vector<Include> all;
  for (const char* top : {"src", "recorder"}) {
    for (const auto& [path, kind] : tree.files(top)) {
      const std::string text = tree.read(path, SIZE_MAX).value_or("");
      for (const std::string_view line : lines_of(text)) {
        if (line.starts_with("#include "))
          all.push_back({path, std::string(split(path, "/").at(path.starts_with("src") ? 1 : 0)),
                         std::string(line.substr(9, line.size() - 10))});
      }
    }
  }
  EXPECT_GT(all.size(), 500U);
  return all;
}

TEST(Layers, DataFlowsOneWay) {
  const std::map<std::string, std::string> below{
      {"base", ""},
      {"git", "base"},
      {"config", "base"},
      {"pipeline", "base"},
      {"evidence", "base git recorder"},
      {"lang", "base git evidence"},
      {"build", "base git config evidence recorder"},
      {"select", "base config pipeline build evidence lang"},
      {"ci", "base git config pipeline select recorder"},
      {"report", "base select"},
      {"plan", "base git config pipeline evidence lang build select ci report"},
      {"review", "base git config pipeline evidence select report plan collect recorder"},
      {"collect", "base git config pipeline evidence lang select ci report plan recorder"},
      {"job", "base git config evidence build select ci report plan review collect recorder"},
      {"setup", "base git ci"},
      {"cli", "base ci build plan review collect job setup"},
      {"recorder", "containers library runners"}};
  for (const auto& [file, folder, header] : includes()) {
    const std::string_view used = std::string_view(header).substr(1, header.find('/') - 1);
    if (header.starts_with('<') || !contains(header, "/") || used == folder) continue;
    EXPECT_TRUE(has(split(below.at(folder), " "), used)) << file << " includes " << header;
    EXPECT_TRUE(used != "recorder" || header.ends_with("/format.h") ||
                header.ends_with("/binary_id.h") || header.ends_with("/proposed_change.h"))
        << file;
  }
}

TEST(Layers, AFolderOfTheRecordersLibraryUsesOnlyEarlierOnes) {
  const Strings order{"base", "log", "patch", "program", "runners", "python", "messages", "hooks"};
  // The file at the top, which the linker calls, comes after them all.
  const auto rank = [&](std::string_view path) {
    const auto parts = split(path.substr(path.find("library/")), "/");
    const auto found = std::ranges::find(order, parts.at(1));
    EXPECT_TRUE(found != order.end() || parts.size() == 2) << path << " is in no layer";
    return found - order.begin();
  };
  for (const auto& [file, folder, header] : includes()) {
    if (!header.starts_with("\"library/")) continue;
    // The C in a runner's folder is a part of that layer.
    const bool of_runner = file.starts_with("recorder/runners/") && file.ends_with(".c");
    ASSERT_TRUE(of_runner || file.starts_with("recorder/library/")) << file;
    EXPECT_LE(rank(header), rank(of_runner ? "library/runners/" : file))
        << file << " includes " << header;
  }
}

TEST(Layers, TheRecordersFilesFormNoCircle) {
  // A source and its header count as one.
  const auto stem = [](const std::string& path) { return path.substr(0, path.rfind('.')); };
  std::multimap<std::string, std::string> uses;
  for (const auto& [file, folder, header] : includes()) {
    const std::string used = "recorder/" + stem(header.substr(1));
    if (folder == "recorder" && used != stem(file)) uses.emplace(stem(file), used);
  }
  EXPECT_GT(uses.size(), 100U);
  // Whatever remains, once no more uses of a file that uses nothing can go, leads to a circle.
  while (std::erase_if(uses, [&](const auto& use) { return !uses.contains(use.second); }) > 0)
    continue;
  for (const auto& [file, used] : uses) ADD_FAILURE() << file << " uses " << used;
}

TEST(Layers, EachLibraryHasOneDoor) {
  const std::map<std::string, std::string> doors{{"<git2", "src/git/"},
                                                 {"<yaml.h", "src/base/yaml/parse.cpp"},
                                                 {"<toml++", "src/base/toml.cpp"},
                                                 {"<curl", "src/base/http.cpp"},
                                                 {"<gelf", "src/build/buildmap/elf.cpp"},
                                                 {"<expat", "recorder/runners/junit.cpp"},
                                                 {"<CLI", "src/cli/arguments.cpp"},
                                                 {"\"git/handle.h", "src/git/"}};
  for (const auto& [file, folder, header] : includes()) {
    for (const auto& [library, door] : doors)
      EXPECT_TRUE(!header.starts_with(library) || file.starts_with(door))
          << file << " includes " << header;
  }
}

TEST(Layers, OnlyItsRegisterNamesAPlatformOrALanguage) {
  for (const auto& [file, folder, header] : includes()) {
    const auto parts = split(header, "\"/");
    if (parts.size() < 3 || (parts[0] != "ci" && parts[0] != "lang")) continue;
    const bool inside = split(file, "/").size() > 3 && folder == parts[0];
    EXPECT_TRUE(inside || file == "src/ci/platforms.cpp" || file == "src/lang/languages.cpp")
        << file << " includes " << header;
  }
}

TEST(Layers, OnlyItsOwnFolderUsesATestRunner) {
  for (const auto& [file, folder, header] : includes()) {
    const auto parts = split(header, "\"/");
    if (parts.size() < 3 || parts[0] != "runners") continue;
    EXPECT_TRUE(file.starts_with(fmt::format("recorder/runners/{}/", parts[1])))
        << file << " includes " << header;
  }
}

TEST(Layers, OnlyPlatformsAndTheConfigHoldYaml) {
  for (const auto& [file, folder, header] : includes()) {
    EXPECT_TRUE(!header.starts_with("\"base/yaml/") || has(Strings{"base", "config", "ci"}, folder))
        << file << " includes " << header;
  }
}

TEST(Layers, TheCommandLineCallsOnlyUseCases) {
  const Strings calls{"base/console",    "base/error",     "base/text",       "build/map_build",
                      "ci/platform",     "collect/import", "collect/inspect", "collect/publish",
                      "job/await",       "job/run",        "job/test",        "job/this_job",
                      "job/audit",       "job/try_run",    "plan/generate",   "review/check",
                      "review/explain",  "review/replay",  "review/score",    "setup/init",
                      "setup/templates", "collect/pushes", "review/savings"};
  for (const auto& [file, folder, header] : includes()) {
    if (folder != "cli" || header.starts_with('<') || header.starts_with("\"cli/")) continue;
    EXPECT_TRUE(has(calls, header.substr(1, header.size() - 3))) << file << " includes " << header;
  }
}

TEST(Layers, DecidingAndWritingTouchNoFileOrProcess) {
  for (const auto& [file, folder, header] : includes()) {
    if (!has(Strings{"pipeline", "lang", "select", "report"}, folder)) continue;
    EXPECT_FALSE(has(Strings{"<filesystem", "<fstream", "<iostream", "<cstdio", "<unistd.h",
                             "\"base/files.h", "\"base/console.h", "\"base/http.h",
                             "\"base/process.h", "\"git/repository.h", "\"evidence/store.h"},
                     header))
        << file << " includes " << header;
  }
}

}  // namespace
}  // namespace whittle::test
