#include "recorder/runners/junit.h"

#include <gtest/gtest.h>

namespace whittle::recorder {
namespace {

TEST(Junit, WhatATestPrintedIsNoElement) {
  const auto cases = read_junit(R"(<testsuite>
    <testcase name='a &lt;&amp;&#x3E; b' classname="S" time="1.5" result="completed">
      <system-out><![CDATA[<failure/> <testcase name="b" status="run"/>]]></system-out>
    </testcase>
    <!-- <testcase name="c"/> -->
    <testcase
      name="b" status="fail"><failure message="no"/></testcase>
  </testsuite>)");
  ASSERT_EQ(cases.size(), 2U);
  EXPECT_EQ(cases[0].classname + "." + cases[0].name, "S.a <&> b");
  EXPECT_EQ(cases[0].result, "completed");
  EXPECT_EQ(cases[0].seconds, 1.5);
  EXPECT_FALSE(cases[0].failed);
  EXPECT_EQ(cases[1].status, "fail");
  EXPECT_TRUE(cases[1].failed);
}

TEST(Junit, NamesKeepTheirBytesAndOutputMayHoldAny) {
  const auto cases = read_junit(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testcase name=\"gr\xc3\xb6\xc3\x9f \xe2\x82\xac\"><failure>\xff\x80</failure></testcase>");
  ASSERT_EQ(cases.size(), 1U);
  EXPECT_EQ(cases[0].name, "gr\xc3\xb6\xc3\x9f \xe2\x82\xac");
  EXPECT_TRUE(cases[0].failed);
}

TEST(Junit, AReportThatIsCutShortPassesNoTest) {
  const std::string start = R"(<testsuite><testcase name="a" result="completed">)";
  EXPECT_EQ(read_junit(start + "</testcase></testsuite>").size(), 1U);
  EXPECT_TRUE(read_junit(start + "<fail").empty());
}

}  // namespace
}  // namespace whittle::recorder
