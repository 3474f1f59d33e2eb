#include <gtest/gtest.h>

#include "base/compress.h"
#include "base/error.h"
#include "base/glob.h"
#include "base/path_set.h"
#include "base/unicode.h"
#include "support/sandbox.h"

namespace whittle {
namespace {

bool buildkite(std::string_view pattern, std::string_view path) {
  return Glob(pattern, Glob::Dialect::Buildkite).matches(path);
}

TEST(Glob, BuildkiteDialect) {
  EXPECT_TRUE(buildkite("**.go", "a/b/c.go"));
  EXPECT_TRUE(buildkite("a/**/b", "a/b"));
  EXPECT_TRUE(buildkite("**/b", "b"));
  EXPECT_TRUE(buildkite("{a,b/{c,d}}/*.h", "b/d/x.h"));
  EXPECT_TRUE(buildkite("caf?", "café"));
  EXPECT_TRUE(buildkite("[a-c]", "-"));
  EXPECT_TRUE(buildkite("\\*", "*"));
  EXPECT_FALSE(buildkite("[a-c]", "b"));
  EXPECT_FALSE(buildkite("[^a]", "a"));
  EXPECT_FALSE(buildkite("*.go", "a/b.go"));
  EXPECT_FALSE(buildkite("a?b", "a/b"));
  EXPECT_FALSE(buildkite("{a, b}", "b"));
  EXPECT_FALSE(buildkite("miopen/**", "miopenprovider/a"));
}

TEST(Glob, DockerDialectHasRangesAndNoBraces) {
  EXPECT_TRUE(Glob("[a-c].txt", Glob::Dialect::Docker).matches("b.txt"));
  EXPECT_FALSE(Glob("{a,b}", Glob::Dialect::Docker).matches("a"));
}

TEST(Glob, MalformedPatternsThrow) {
  for (const char* pattern : {"{a", "[a", "a\\"})
    EXPECT_THROW(buildkite(pattern, "a"), Error) << pattern;
}

TEST(Glob, ManyStarsDoNotBacktrack) {
  std::string pattern;
  for (int i = 0; i < 200; ++i) pattern += "**a";
  EXPECT_FALSE(buildkite(pattern + "[b]", std::string(2000, 'a')));
}

TEST(PathSet, SubmoduleMayHoldAMatch) {
  const PathSet set{{PathPattern::glob("vendor/*/src/**")}, {}};
  EXPECT_NE(set.may_match({"vendor/fmt", EntryKind::Submodule, EntryKind::Submodule}), nullptr);
  EXPECT_EQ(set.may_match({"vendor/fmt"}), nullptr);
}

TEST(PathPattern, RegexAgreesWithPython) {
  const std::string table = test::run({"python3", "-W", "ignore", "-c", R"(
import random, re
random.seed(1)
for _ in range(6000):
    pattern = "".join(random.choices(r"a a b / . \. \d \w [a-b] [^/] []a-] ( (?: ) ) | ^ $ a* b+ /? )* )+? )?".split(), k=random.randint(1, 6)))
    path = "".join(random.choices("aab/.1-", k=random.randint(1, 5)))
    try:
        print(pattern, path, int(bool(re.match(pattern, path))))
    except re.error:
        print(pattern, path, "error")
)"})
                                .out;
  ASSERT_EQ(lines_of(table).size(), 6000U);
  for (const std::string_view line : lines_of(table)) {
    const auto words = split(line, " ");
    if (words[2] == "error") {
      EXPECT_THROW(PathPattern::regex(words[0]), Error) << line;
    } else {
      EXPECT_EQ(PathPattern::regex(words[0]).matches(words[1]), words[2] == "1") << line;
    }
  }
}

TEST(PathPattern, RegexIsAnchoredAtTheStartOnly) {
  const PathPattern pattern = PathPattern::regex("docker/Dockerfile.");
  EXPECT_TRUE(pattern.matches("docker/Dockerfile.cpu"));
  EXPECT_FALSE(pattern.matches("docker/Dockerfile"));
  EXPECT_FALSE(pattern.matches("x/docker/Dockerfile.cpu"));
  EXPECT_THROW(PathPattern::regex("(a{99}){99}"), Error);
}

TEST(Unicode, PrintableTextCannotCommandARunner) {
  EXPECT_EQ(printable("a\n::error::\x1b[2J\xff"), "a\\n::error::\\u001b[2J\\xff");
  EXPECT_EQ(printable(" ::x ##[y]"), " \\::x ##\\[y]");
  EXPECT_EQ(shorten("ééééé", 8), "éé...");
}

TEST(Compress, LimitsAndDamageThrow) {
  const std::string plain(100000, 'x');
  EXPECT_EQ(gunzip(gzip(plain), plain.size()), plain);
  EXPECT_EQ(unzstd(zstd(plain), plain.size()), plain);
  EXPECT_THROW(gunzip(gzip(plain), 1000), Error);
  EXPECT_THROW(unzstd(zstd(plain), 1000), Error);
  EXPECT_THROW(gunzip(gzip(plain).substr(0, 40), plain.size()), Error);
  EXPECT_THROW(unzstd(zstd(plain).substr(0, 10), plain.size()), Error);
}

}  // namespace
}  // namespace whittle
