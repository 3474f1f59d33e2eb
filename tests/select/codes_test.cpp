// docs/selection.md is held to codes.def. tests/compatibility/ does the same for interface.txt.
#include "select/codes.h"

#include <gtest/gtest.h>

#include "base/files.h"
#include "base/text.h"

namespace whittle::test {
namespace {

std::string selection_page() { return read_file(WHITTLE_SOURCE "/docs/selection.md"); }

TEST(Codes, TheManualHasEveryReason) {
  const std::string page = selection_page();
  for (const auto& [code, group] : select::kReasons)
    EXPECT_TRUE(contains(page, "`" + std::string(code) + "`")) << code;
}

TEST(Codes, TheManualListsJustTheStatusesOfEachKind) {
  using KindsAndCodes = std::set<std::pair<std::string_view, std::string_view>>;
  const std::string page = selection_page();
  KindsAndCodes listed;
  std::string_view kind;
  const size_t table = page.find("| Kind | Code | Cause |");
  ASSERT_NE(table, std::string::npos);
  const auto rows =
      lines_of(std::string_view(page).substr(table, page.find("\n\n", table) - table));
  for (size_t i = 2; i < rows.size(); ++i) {
    const auto cells = split(rows[i], "|");
    if (const auto words = split(cells.at(0), "` "); !words.empty()) kind = words.front();
    for (const std::string_view code : split(cells.at(1), "`, ")) listed.emplace(kind, code);
  }
  KindsAndCodes known;
  for (const auto& [code, its_kind, remedy] : select::kStatuses) known.emplace(its_kind, code);
  EXPECT_EQ(listed, known);
}

}  // namespace
}  // namespace whittle::test
