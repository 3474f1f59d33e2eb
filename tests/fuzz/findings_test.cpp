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
      "$from/seed" $name inputs; [ -s inputs/seed-1 ] || [ $name = fatbin ]
      [ ! -d "$from/findings/$name" ] || cp -r "$from/findings/$name/." inputs)");
    for (const auto& entry : fs::directory_iterator(repo.root + "/inputs"))
      EXPECT_NO_THROW(fuzz(target, read_file(entry.path())))
          << name << " " << entry.path().filename();
  }
}

}  // namespace
}  // namespace whittle::test
