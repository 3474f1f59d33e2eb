// The switch that .ci/check-rules uses. It is linked into the tests alone.
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <set>

#include "select/rules.h"

namespace whittle::select {
namespace {

constexpr std::array kRuleCodes{
#define RULE(name, code, ...) std::string_view(code),
#include "select/rules.def"
};

TEST(RuleCodes, NoTwoAreTheSame) {
  EXPECT_EQ(std::set(kRuleCodes.begin(), kRuleCodes.end()).size(), kRuleCodes.size());
}

}  // namespace

bool is_enabled(Rule rule) {
  static const char* const off = std::getenv("WHITTLE_TEST_RULE_OFF");
  return off == nullptr || kRuleCodes.at(static_cast<size_t>(rule)) != off;
}

}  // namespace whittle::select
