// whittle's evaluator of expressions, held against GitHub's.
#include "ci/github/expression.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "base/unicode.h"
#include "base/yaml/parse.h"
#include "support/actions.h"
#include "support/sandbox.h"

namespace whittle::test {
namespace {

namespace github = ci::github;

// Only GitHub is told `vars`.
constexpr const char* kBothContexts = R"({
  "matrix": {"os": "Linux", "py": 3.1, "n": 0, "on": true, "none": null, "array": "a", "É": 1,
             "list": [1, "a", [2], {"k": "v"}], "empty": [], "map": {"K": "v", "1": "one"}},
  "vars": {"yes": "a", "no": "", "list": ["a"]}})";

class RandomExpressions {
 public:
  explicit RandomExpressions(unsigned seed) : random_(seed) {}

  std::string next(int depth) {
    if (depth == 0) return pick(random_() % 2 == 0 ? literals_ : names_);
    // One statement each, so that the order is the same under any compiler.
    const std::string a = next(static_cast<int>(random_() % depth));
    const std::string b = next(static_cast<int>(random_() % depth));
    const std::string c = pick(formats_);
    return fmt::format(fmt::runtime(pick(shapes_)), a, b, c);
  }

 private:
  std::string pick(std::string_view choices) {
    const auto all = split(choices, ";");
    return std::string(all[random_() % all.size()]);
  }

  std::mt19937 random_;
  std::string_view literals_ =
      "null;true;false;0;1;-1;2;1.5;3.10;1e2;0x10;0o10;NaN;Infinity;'';' ';'a';'A';'linux';'0';'1';"
      "' 1 ';'1.';'.5';'+1';'1e';'0x10';'-0x1';'0x1p0';'0o10';'inf';'Infinity';'nan';'true';'null';"
      "'array';'Object';'it''s';'é';'É';'k';'{0}';'{1}';'[1, 2]';'{\"a\": [true]}';'{\"*\": 1}'";
  std::string_view names_ =
      "matrix;matrix.os;MATRIX.OS;matrix['py'];matrix.n;matrix.on;matrix.none;matrix.absent;"
      "matrix.list;matrix.list[2];matrix.list[3];matrix.empty;matrix.map;matrix.list.*.k;vars.yes;"
      "vars.no;vars.list";
  std::string_view formats_ = "'{0}';'{1}-{0}';'{0}{0}{1}';'{{0}}';'{{{0}}}';'{2}';'{';'}';'{00}'";
  std::string_view shapes_ =
      "{0} == {1};{0} != {1};{0} < {1};{0} >= {1};{0} && {1};{0} || {1};!{0};({0});({0})[{1}];"
      "({0}).k;({0}).a;contains({0}, {1});startsWith({0}, {1});endsWith({0}, {1});format({0}, {1});"
      "format({2}, {0}, {1});fromJSON({0});join({0}, {1})";
};

TEST(Expressions, AreUnknownOrAsGitHubHasThem) {
  RandomExpressions random(1);
  Strings expressions;
  for (int i = 0; i < 30'000; ++i) expressions.push_back(random.next(1 + i % 4));
  const Json both = Json::parse(kBothContexts);
  const Json answers =
      Json::parse(ask_actions("evaluate.mjs", {{"context", both}, {"expressions", expressions}}));
  const Json context{{"matrix", both["matrix"]}, {github::kOthers, github::unknown()}};

  size_t valid = 0;
  size_t decided = 0;
  Strings wrong;
  for (size_t i = 0; i < expressions.size(); ++i) {
    const Json& answer = answers.at(i);
    if (answer.is_null()) continue;
    ++valid;
    const auto node = yaml::Node::string("${{ " + expressions[i] + " }}");
    github::References ignored;
    const Json value = github::evaluate(node, context, ignored);
    const auto truth = github::holds(node, context, ignored);
    decided += github::is_known(value) ? 1 : 0;
    if ((github::is_known(value) && value != answer["value"]) ||
        (truth && answer["truth"] != *truth))
      wrong.push_back(expressions[i] + " is " + answer.dump() + ", not " + value.dump());
  }
  EXPECT_EQ(wrong.size(), 0U) << shorten(join(wrong, "\n"), 4000);
  // Else "unknown" would always pass.
  EXPECT_GT(valid, expressions.size() / 2);
  EXPECT_GT(decided, valid / 2);
}

// GitHub joins the expression and the line's end into one text, which is never empty.
TEST(Expressions, TheEndOfABlockScalarIsText) {
  const yaml::Node step = yaml::parse("", "kept: >\n  ${{ false }}\ncut: >-\n  ${{ false }}\n");
  github::References ignored;
  EXPECT_EQ(github::holds(step["kept"], {}, ignored), true);
  EXPECT_EQ(github::evaluate(step["kept"], {}, ignored), "false\n");
  EXPECT_EQ(github::holds(step["cut"], {}, ignored), false);
  EXPECT_EQ(github::evaluate(step["cut"], {}, ignored), false);
}

// A text of 10 * 8^levels bytes.
std::string multiplied(int levels) {
  return levels == 0 ? "'0123456789'"
                     : "format('{0}{0}{0}{0}{0}{0}{0}{0}', " + multiplied(levels - 1) + ")";
}

Result generate_in_a_gibibyte(const std::string& expression) {
  const Json steps{{{"uses", "actions/checkout@v6"}}, {{"run", "echo ${{ " + expression + " }}"}}};
  const Json jobs{{"unit", {{"runs-on", "ubuntu-latest"}, {"steps", steps}}}};
  const Sandbox repo(
      Files{{".whittle.yaml", "pipeline: [.github/workflows/ci.yml]\n"},
            {".github/workflows/ci.yml", Json{{"on", "pull_request"}, {"jobs", jobs}}.dump()}});
  repo.commit({{"a.txt", "1"}});
  return repo.shell("ulimit -d 1048576; ulimit -t 60; whittle generate --format keys --base HEAD^");
}

TEST(Limits, AnExpressionThatMultipliesItsTextIsLeftToTheRun) {
  const Result result = generate_in_a_gibibyte(multiplied(14));
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "[\"unit\"]\n");
}

TEST(Limits, ManyLargeValuesOfExpressionsAreRefused) {
  const Result result =
      generate_in_a_gibibyte("format(" + join(Strings(4000, multiplied(5)), ", ") + ")");
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(contains(result.err, "over whittle's limit")) << result.err;
}

}  // namespace
}  // namespace whittle::test
