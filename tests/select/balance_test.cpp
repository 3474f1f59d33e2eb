#include "select/balance.h"

#include <gtest/gtest.h>

namespace whittle::select {
namespace {

TEST(Balance, KeepsFilesWholeUnlessOneIsTooLong) {
  const Balance whole =
      balance({{25, "a", "a::1"}, {25, "a", "a::2"}, {25, "b", "b::1"}, {25, "b", "b::2"}}, 2);
  EXPECT_EQ(whole.job_of, (std::vector<size_t>{0, 0, 1, 1}));
  const Balance parted = balance({{20, "a", "a::1"},
                                  {20, "a", "a::1"},
                                  {20, "a", "a::2"},
                                  {20, "a", "a::2"},
                                  {10, "b", "b::1"},
                                  {10, "c", "c::1"}},
                                 2);
  EXPECT_EQ(parted.job_of, (std::vector<size_t>{0, 0, 1, 1, 0, 1}));
}

TEST(Balance, MendsWhatTheLongestFirstGetsWrong) {
  const std::vector<Piece> pieces{
      {30, "a", "a"}, {30, "b", "b"}, {20, "c", "c"}, {20, "d", "d"}, {20, "e", "e"}};
  EXPECT_EQ(balance(pieces, 2).longest(), 60U);
  EXPECT_EQ(balance_within(pieces, 5, 60).milliseconds.size(), 2U);
  EXPECT_EQ(balance_within(pieces, 5, 59).milliseconds.size(), 3U);
  EXPECT_EQ(balance_within({}, 5, 0).milliseconds.size(), 1U);
}

}  // namespace
}  // namespace whittle::select
