#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "base/tree.h"
#include "recorder/format.h"

namespace whittle::test {
namespace {

TEST(Protocol, TheManualListsEveryStoredRecord) {
  std::string table = "| Kind | Holds |\n|---|---|\n";
#define RECORD(name, letter, form, meaning) \
  if (((form)&kFormUnsaved) == 0) table += fmt::format("| `{}` | {} |\n", letter, meaning);
#include "recorder/protocol.def"
  const auto manual = DiskTree(WHITTLE_SOURCE).read("docs/dev/formats.md", SIZE_MAX);
  EXPECT_TRUE(contains(manual.value_or(""), table + "\n")) << "Put this in docs/dev/formats.md:\n"
                                                           << table;
}

}  // namespace
}  // namespace whittle::test
