#include <gtest/gtest.h>

#include "support/gpu_project.h"
#include "support/python.h"
#include "support/suite.h"

namespace whittle::test {
namespace {

std::string error_for(const std::string& config) {
  Sandbox repo(merged(gpu_files(), {{".whittle.yaml", config}}));
  const Result result = repo.generate("--format json");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out, "");
  return std::string(trim(replace_all(result.err, "whittle: error: .whittle.yaml:", "")));
}

TEST(Config, MistakesNameTheLineAndTheNearestName) {
  EXPECT_EQ(error_for("rules: [defaults]\nignor: []\n"),
            "2: unknown key 'ignor' in the config; did you mean 'ignore'?");
  EXPECT_EQ(error_for("rules: [default]\n"),
            "1: unknown rule pack 'default'; did you mean 'defaults'?");
  EXPECT_EQ(error_for("images:\n  ci: {built_by: imag}\n"),
            "2: built_by names no step 'imag'; did you mean 'image'?");
  EXPECT_EQ(error_for("evidence: {max_days: soon}\n"),
            "1: max_days must be a whole number from 0 to 36500");
  EXPECT_EQ(error_for("run_all: ['{a']\n"),
            "1: bad pattern '{a' in run_all: a '{' is never closed");
  EXPECT_EQ(error_for("checkers: [ruff check]\n"),
            "1: a checker is the file name of a program, such as mypy");
  EXPECT_EQ(error_for("pipeline: ../outside.yml\n"),
            "1: pipeline must be a path inside the repository");
}

TEST(Config, DefaultsPackCanBeLeftOut) {
  const Sandbox repo(merged(gpu_files(), {{".whittle.yaml", "rules: []\n"}}));
  EXPECT_EQ(repo.runs_for({{"README.md", "x"}}), all_gpu_steps());
}

TEST(Config, DefaultsIgnoreDocsButNotTextFiles) {
  const Sandbox repo(gpu_files());
  EXPECT_EQ(repo.runs_for({{"docs/a.png", "x"}, {"sub/NOTES.md", "x"}, {"LICENSE", "x"}}), Keys{});
  for (const char* path : {"notes.txt", "docs/CMakeLists.txt", "golden/a.cmake", "uv.lock",
                           ".buildkite/hooks/pre-command"}) {
    EXPECT_EQ(repo.runs_for({{path, "x"}}), all_gpu_steps()) << path;
  }
}

TEST(Config, ACheckerOrALintTableOfTheUsersRunsNoTest) {
  const auto selected = [](const std::string& more) {
    const PytestProject repo(
        test_python(),
        {{".whittle.yaml", "tests: true\n" + more},
         {"lint.txt", "1"},
         {"pytest.ini", std::nullopt},
         {"pyproject.toml", "[tool.pytest.ini_options]\n[tool.own]\nwidth = 1\n"}},
        "ln -sf $(command -v cat) ../own; ../own lint.txt; "
        "bash -c 'exec -a uv cat pyproject.toml' >/dev/null; PYTEST");
    return std::pair(repo.selects("lint.txt", "1", "2"), repo.selects("pyproject.toml", "1", "2"));
  };
  EXPECT_EQ(selected("checkers: own"), std::pair(Keys{}, Keys{"test_aside"}));
  EXPECT_EQ(selected("lint_tables: own"), std::pair(Keys{"test_aside"}, Keys{}));
}

}  // namespace
}  // namespace whittle::test
