#include <gtest/gtest.h>

#include <filesystem>

#include "base/files.h"
#include "fuzz/targets.h"

namespace whittle::test {
namespace {

TEST(Fuzz, NoFindingComesBack) {
  size_t count = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(WHITTLE_SOURCE "/tests/fuzz/findings")) {
    if (!entry.is_regular_file()) continue;
    const FuzzTarget target = fuzz_targets().at(entry.path().parent_path().filename());
    EXPECT_NO_THROW(fuzz(target, read_file(entry.path()))) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0U);
}

}  // namespace
}  // namespace whittle::test
