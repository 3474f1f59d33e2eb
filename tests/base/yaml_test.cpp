#include <gtest/gtest.h>

#include "base/error.h"
#include "base/yaml/parse.h"
#include "base/yaml/write.h"

namespace whittle::yaml {
namespace {

std::string again(std::string_view text) { return write(parse("p.yml", text)); }

std::string error_of(std::string_view text) {
  try {
    parse("p.yml", text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

TEST(Yaml, ScalarsKeepTheirTypeAndMapsTheirOrder) {
  EXPECT_EQ(again("z: '010'\na: 010\nb: \"true\"\nc: ~\nd: |\n  x\n  y\n"),
            "z: \"010\"\na: 010\nb: \"true\"\nc: null\nd: \"x\\ny\\n\"\n");
  EXPECT_EQ(again("a: \"\\x7f\\_🚀\""), "a: \"\\u007f\\u00a0🚀\"\n");
}

TEST(Yaml, OwnKeysBeatEarlierSourcesWhichBeatLaterOnes) {
  const Node root =
      parse("p.yml", "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3, '<<': 4}\n");
  EXPECT_EQ(write(root["c"]), "y: 1\nz: 2\nx: 3\n\"<<\": 4\n");
}

TEST(Yaml, MarksAndLineEndsChangeNothing) {
  EXPECT_EQ(again("\xEF\xBB\xBF"
                  "a: é\r\nb: 2\r\n"),
            "a: é\nb: 2\n");
  EXPECT_EQ(again(std::string("\xFF\xFE"
                              "a\0:\0 \0\xE9\0",
                              10)),
            "a: é\n");
}

TEST(Yaml, ErrorsGiveFileLineAndCause) {
  EXPECT_EQ(error_of("a: 1\nb: \"x\n"), "p.yml:2: a quote is never closed");
  EXPECT_EQ(error_of("a: 1\na: 2\n"), "p.yml:2: duplicate key 'a'");
  EXPECT_EQ(error_of("- a\nb: 1\n"), "p.yml:2: unexpected text; check the indentation");
  EXPECT_EQ(error_of("a: &a [*a]\n"), "p.yml:1: an alias refers to the value that contains it");
  EXPECT_EQ(error_of("a: 1\nb: \xE9\n"), "p.yml:2: this is not UTF-8 text; save the file as UTF-8");
  EXPECT_EQ(error_of(std::string(100, '[') + std::string(100, ']')),
            "p.yml:1: the nesting of values is over the limit of 64");
}

TEST(Yaml, TabsAreNamedAsTheCause) {
  EXPECT_TRUE(error_of("steps:\n\t- a: 1\n").ends_with("indent with spaces, not tabs"));
}

TEST(Yaml, AliasBombIsRefused) {
  std::string text = "k0: &k0 [x, x]\n";
  for (int i = 1; i < 40; ++i) {
    const std::string last = "*k" + std::to_string(i - 1);
    text += "k" + std::to_string(i) + ": &k" + std::to_string(i) + " [" +
            join({last, last, last}, ", ") + "]\n";
  }
  EXPECT_TRUE(contains(error_of(text), "aliases expand")) << error_of(text);
}

TEST(Yaml, DocumentsAreSplitAtMarkers) {
  EXPECT_EQ(parse_all("p.yml", "---\na: é\n---\n# note\nb: 2\n").size(), 2U);
}

TEST(Yaml, DigestSeesMeaningNotLayout) {
  const auto of = [](std::string_view text) { return digest(parse("p.yml", text)); };
  EXPECT_EQ(of("{a: x, b: [1]}"), of("b:\n- 1\na: 'x' # note"));
  EXPECT_NE(of("a: 010"), of("a: '010'"));
  EXPECT_NE(of("env: {A: 1, B: $A}"), of("env: {B: $A, A: 1}"));
}

}  // namespace
}  // namespace whittle::yaml
