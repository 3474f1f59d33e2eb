// The layers of docs/architecture.md, checked by what each file includes.
#include <gtest/gtest.h>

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
      {"pipeline", "base config"},
      {"evidence", "base git recorder"},
      {"lang", "base git evidence"},
      {"build", "base git config evidence recorder"},
      {"select", "base config pipeline build evidence lang"},
      {"emit", "base pipeline select"},
      {"report", "base select"},
      {"review", "base config pipeline evidence select report"},
      {"collect", "base git config pipeline evidence lang select recorder"},
      {"recorder", ""}};
  for (const auto& [file, folder, header] : includes()) {
    const std::string_view used = std::string_view(header).substr(1, header.find('/') - 1);
    if (header.starts_with('<') || !contains(header, "/") || folder == "cli" || used == folder)
      continue;
    EXPECT_TRUE(has(split(below.at(folder), " "), used)) << file << " includes " << header;
    EXPECT_TRUE(used != "recorder" || header.ends_with("/format.h") ||
                header.ends_with("/binary_id.h"))
        << file;
  }
}

TEST(Layers, EachLibraryHasOneDoor) {
  const std::map<std::string, std::string> doors{{"<git2", "src/git/"},
                                                 {"<yaml.h", "src/base/yaml/parse.cpp"},
                                                 {"<curl", "src/base/http.cpp"},
                                                 {"<gelf", "src/build/kernelmap/elf.cpp"},
                                                 {"<CLI", "src/cli/arguments.cpp"},
                                                 {"\"git/handle.h", "src/git/"}};
  for (const auto& [file, folder, header] : includes()) {
    for (const auto& [library, door] : doors)
      EXPECT_TRUE(!header.starts_with(library) || file.starts_with(door))
          << file << " includes " << header;
  }
}

TEST(Layers, DecidingAndWritingTouchNoFileOrProcess) {
  for (const auto& [file, folder, header] : includes()) {
    if (!has(Strings{"lang", "select", "emit", "report", "review"}, folder)) continue;
    EXPECT_FALSE(has(
        Strings{"<filesystem", "<fstream", "<iostream", "<cstdio", "<unistd.h", "\"base/files.h",
                "\"base/http.h", "\"base/process.h", "\"git/repository.h", "\"evidence/store.h"},
        header))
        << file << " includes " << header;
  }
}

}  // namespace
}  // namespace whittle::test
