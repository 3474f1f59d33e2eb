#include <gtest/gtest.h>

#include <filesystem>

#include "base/files.h"
#include "fuzz/targets.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

namespace fs = std::filesystem;

TEST(Fuzz, EachTargetPassesItsSeedsAndFindings) {
  const Sandbox repo({});
  for (const auto& [name, target] : fuzz_targets()) {
    repo.must("rm -rf inputs; mkdir inputs; from='" WHITTLE_SOURCE "/tests/fuzz'; name=" + name +
              R"(
      "$from/seed" $name inputs; [ -s inputs/seed-1 ]
      [ ! -d "$from/findings/$name" ] || cp -r "$from/findings/$name/." inputs)");
    bool accepted = false;
    for (const auto& entry : fs::directory_iterator(repo.root + "/inputs"))
      EXPECT_NO_THROW(accepted |= fuzz(target, read_file(entry.path())))
          << name << " " << entry.path().filename();
    EXPECT_TRUE(accepted) << name << " refuses all of its seeds";
  }
}

}  // namespace
}  // namespace whittle::test
