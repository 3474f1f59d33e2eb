#include "report/report.h"

#include <gtest/gtest.h>

#include "base/unicode.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

TEST(Report, FileNamesStayText) {
  const Sandbox repo(gpu_files());
  repo.commit({{"golden/\n::error::</details>##[x]`a`@team *b*\xff.txt", "1"}});
  for (const char* format : {"text", "markdown", "json"}) {
    const std::string out = repo.generate(std::string("--format ") + format).out;
    EXPECT_FALSE(contains(out, "\n::") || contains(out, "##[")) << out;
    EXPECT_TRUE(contains(out, "error::")) << out;
    EXPECT_EQ(valid_utf8(out), out);
  }
  EXPECT_TRUE(contains(report::markdown(report::summarise(repo.decide())),
                       R"(&lt;/details&gt;\#\#\\\[x\]\`a\`@&#8288;team \*b\*)"));
}

TEST(Report, MarkdownFitsInACommentWhateverTheSize) {
  select::Decision decision;
  for (int i = 0; i < 5000; ++i) {
    const select::Reason reason{select::Code::DeclaredPath, "", std::string(3000, '<')};
    decision.steps.push_back({"step" + std::to_string(i),
                              "",
                              "t" + std::to_string(i % 400),
                              1,
                              i % 2 == 0,
                              i % 3 == 0,
                              false,
                              {reason}});
    decision.causes.push_back(reason);
  }
  const std::string out = report::markdown(report::summarise(decision));
  EXPECT_LT(out.size(), 65536U);
  EXPECT_TRUE(out.starts_with("2500 of 5000 steps"));
  EXPECT_TRUE(out.ends_with("</details>\n"));
}

TEST(Report, NamesFewCausesAndClaimsNoFullRunWhereTestsAreLeftOut) {
  select::Decision decision;
  decision.steps.push_back(
      {"a", "", "", 1, true, true, false, {{select::Code::Unproven, "", "x"}}});
  for (int i = 0; i < 30; ++i) {
    decision.causes.push_back(
        {select::Code::UnknownFile, "", std::to_string(i) + select::kRunningEverything});
  }
  EXPECT_EQ(report::summarise(decision).why.front(), "0; running everything");
  decision.steps[0].tests.emplace().left_out.set(0);
  const Strings why = report::summarise(decision).why;
  ASSERT_EQ(why.size(), 6U);
  EXPECT_EQ(why.front(), "0; every step starts");
  EXPECT_TRUE(why.back().starts_with("and 25 more")) << why.back();
}

TEST(Report, ListsWhatWouldBeSkippedAndAdded) {
  Files files = gpu_files();
  files[kPipelineFile] =
      files[kPipelineFile].value_or("") + "  - {key: extra, command: x, if_changed: e}\n";
  const Sandbox repo(files);
  KernelEvidence evidence = gpu_evidence();
  evidence.launched["extra"] = {"_Z3addPf"};
  evidence.publish(repo);
  repo.edit("csrc/math.cu", "1.5f", "2.0f");
  const std::string out = report::text(report::summarise(repo.decide()), false);
  EXPECT_TRUE(contains(
      out, "Would add, though declared paths skip them (1)\n  extra  csrc/math.cu: launched add\n"))
      << out;
  EXPECT_TRUE(contains(out, "Would skip, though declared paths run them (2)\n  norm ")) << out;
}

}  // namespace
}  // namespace whittle::test
