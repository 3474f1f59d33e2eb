// Files as editors, Windows and spreadsheets save them.
#include <gtest/gtest.h>

#include "evidence/rocprof.h"
#include "support/gpu_project.h"

namespace whittle::test {
namespace {

TEST(SavedFiles, GiveTheSameDecisionAsCleanOnes) {
  const Files clean = merged(
      gpu_files(), {{".whittle.yaml", "# Größe\nignore:\n  - notizen-ü/**\n"},
                    {"docker/Dockerfile",
                     "FROM debian\n# é\nCOPY \\\n  golden/größe.txt /\nCOPY notizen-ü/a /\n"},
                    {".dockerignore", "notizen-ü\n"}});
  for (const char* save :
       {R"(sed 's/$/\r/')", R"(sed '1s/^/\xef\xbb\xbf/')", "sed 's/$/  /'", R"(sed 's/$/\t/')",
        "iconv -f utf-8 -t utf-16", R"(sed '1s/^/\xef\xbb\xbf/' | iconv -f utf-8 -t utf-16be)",
        R"(sed 's/^COPY /copy\t/; s/^FROM/From/; s/^ignore:/&\n/')", "head -c -1"}) {
    Sandbox repo(clean);
    // Docker cannot read UTF-16.
    const std::string dockers = contains(save, "utf-16") ? "" : ".dockerignore docker/Dockerfile";
    repo.must("for f in .whittle.yaml .buildkite/* " + dockers + "; do cat $f | " + save +
              " > ../f; mv ../f $f; done");
    repo.base = repo.commit();
    EXPECT_EQ(repo.runs_for({{"notizen-ü/a", ""}}), Keys{}) << save;
    EXPECT_EQ(repo.runs_for({{"golden/größe.txt", ""}}), all_gpu_steps()) << save;
    EXPECT_EQ(repo.runs_for({{"golden/sum.txt", ""}}), (Keys{"image", "sum"})) << save;
  }
}

TEST(SavedFiles, OrAMessageThatNamesTheCause) {
  for (const auto& [file, text, cause] : std::vector<std::array<std::string, 3>>{
           {".whittle.yaml", "ignore:\n\t- a\n", "not tabs"},
           {".whittle.yaml",
            "# Gr\xf6\xdf"
            "e\n",
            "save the file as UTF-8"},
           {".whittle.yaml", "Ignore: a", "did you mean 'ignore'"},
           {".whittle.yaml", "```yaml\nignore: a\n```\n", "Markdown fence"},
           {kPipelineFile, "steps:\n<<<<<<< HEAD\n- command: a\n=======\n", "merge conflict"},
           {".dockerignore", std::string("\xFF\xFE*\0", 4), "it excludes nothing"},
           {".whittle.yml", "ignore: a", "rename it"},
           {kPipelineFile, "Steps: []", "'steps'"},
           {kPipelineFile, "- {command: a, If_Changed: b}", "did you mean 'if_changed'"},
           {kPipelineFile, "- {command: a, if_changed: b, Whittle: {always: true}}",
            "did you mean 'whittle'"},
           {"docker/Dockerfile", std::string("F\0R\0O\0M\0", 8), "save it as UTF-8"},
           {"docker/Dockerfile", "FROM a\rCOPY b /\r", "end in CR"}}) {
    const Sandbox repo(gpu_files());
    repo.commit({{file, text}});
    EXPECT_TRUE(contains(repo.generate().err, cause)) << cause;
  }
}

TEST(SavedFiles, LabelsInAnotherScriptKeepTheirKeysWhenStepsAreAdded) {
  const std::string old_step = "- {label: Тесты, command: a, if_changed: a}\n";
  const Sandbox repo(Files{{kPipelineFile, old_step}});
  repo.commit({{kPipelineFile, "- {label: 测试, command: b, if_changed: b}\n" + old_step}});
  const select::Decision decision = repo.decide();
  EXPECT_TRUE(decision.steps.at(0).run);
  EXPECT_FALSE(decision.steps.at(1).run);
}

TEST(SavedFiles, TracesFromSpreadsheets) {
  for (const char* text :
       {"Kind,Kernel_Name\nK,\"f(a, b)\"\n", "\xef\xbb\xbfKIND;kernel name\r\nK;f(a, b)\r\n",
        "sep=;\nKind;Kernel_Name\nK;\"f(a, b)\"",
        "Kernels,,\n,,\nKind,Kernel_Name,\n,,\nK, \"f(a, b)\" ,\n",
        "\"Name\"\t\"Calls\"\rf(a, b)\t2\r\r"}) {
    EXPECT_EQ(evidence::read_rocprof_csv("t.csv", text), Keys{"f(a, b)"}) << text;
  }
}

TEST(SavedFiles, ATraceHasOnlyItsHeadersSeparator) {
  const auto read = [](const char* text) { return evidence::read_rocprof_csv("t.csv", text); };
  EXPECT_EQ(read("Name;Calls\nop<(1>2)>, b|c;2\n"), Keys{"op<(1>2)>, b|c"});
  EXPECT_EQ(read("Name,Calls\noperator<,2\n"), Keys{"operator<"});
  EXPECT_THROW(read("Name,Calls\nf;2\n"), Error);
  EXPECT_THROW(read("Name,Calls\nf(a, b),2\n"), Error);
}

}  // namespace
}  // namespace whittle::test
