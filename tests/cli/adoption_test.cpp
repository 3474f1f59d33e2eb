#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/json.h"
#include "support/gpu_project.h"
#include "support/recorded.h"

namespace whittle::test {
namespace {

Files two_steps() {
  return {
      {kPipelineFile,
       "- {key: a, command: t, if_changed: 'a/**'}\n- {key: b, command: t, if_changed: 'b/**'}\n"},
      {"a/x", ""},
      {"b/x", ""}};
}

TEST(Init, WritesAConfigThatWorksAndOverwritesNothing) {
  const Sandbox repo({{"tests/unit/test_a.py", ""}, {"tests/it's/test_b.py", ""}});
  EXPECT_TRUE(contains(repo.must("whittle init"), "Next:"));
  repo.commit();
  EXPECT_EQ(repo.runs(), (Keys{"tests-unit", "tests-it-s"}));
  repo.write({{".whittle/steps.yml", "- {key: mine, command: t}"}});
  EXPECT_TRUE(contains(repo.must("whittle init --platform github"), "kept  .whittle.yaml"));
  repo.commit();
  EXPECT_EQ(repo.runs(), Keys{"mine"});
}

TEST(Run, SkipsOnlyWhatADecisionSkips) {
  const Sandbox repo(two_steps());
  repo.commit({{"a/x", "1"}});
  repo.generate("--save-decision ../d.json");
  for (const std::string& how :
       Strings{"whittle run --base HEAD^", "whittle run --decision ../d.json",
               "WHITTLE_SKIPPED='[\"b\"]' whittle run"}) {
    EXPECT_EQ(repo.shell(how + " --step a -- sh -c 'exit 7' --help").status, 7) << how;
    EXPECT_EQ(repo.shell(how + " --step b -- false").status, 0) << how;
    EXPECT_EQ(repo.shell(how + " --step typo -- false").status, 1) << how;
  }
  EXPECT_EQ(repo.shell("whittle run --decision missing --step b -- false").status, 1);
  repo.must("whittle run --decision ../d.json --step a --record ../r -- true");
  EXPECT_TRUE(contains(repo.must("whittle collect ../r"), "1 of 1 recording usable"));
  repo.commit();
  EXPECT_EQ(repo.shell("whittle run --decision ../d.json --step b -- false").status, 1);
}

TEST(Run, ExampleRunsItsSelectedSuitesInOneJob) {
  Sandbox repo({});
  repo.must("cp -r " WHITTLE_SOURCE
            "/examples/suites/. . && mkdir ci\n"
            "for name in build core torch jax torch-multi jax-multi examples; do echo \"echo "
            "$name\" > ci/$name; done; chmod +x ci/*");
  repo.base = repo.commit();
  repo.commit({{"lib/jax/a.py", ""}});
  const auto suites = [&](const std::string& flags) {
    return repo.must(
        "export WHITTLE_TARGET=gfx950 WHITTLE_SKIPPED=$(whittle generate --base HEAD^ --format "
        "github " +
        flags + " | sed -n 's/^skipped=//p'); ./suites.sh");
  };
  EXPECT_EQ(suites(""), "build\njax\njax-multi");
  EXPECT_EQ(suites("--label 'ci-level 3'"), "build\njax\njax-multi\nexamples");
}

TEST(Score, FindsAFailedStepThatWouldHaveBeenSkipped) {
  Recorded repo({{"a", "cat a"}, {"b", "sleep 0.1"}}, {{"a", ""}});
  repo.record_all();
  repo.commit({{"a", "1"}});
  EXPECT_THAT(repo.generate("--shadow --save-decision ../d.json --format text").out,
              testing::ContainsRegex("saves about [1-9][0-9]* seconds? of job time against"));
  const auto score = [&](const std::string& results) {
    repo.write({{"../r.json", results}});
    return repo.shell("whittle score --decision ../d.json --results ../r.json");
  };
  for (
      const char* missed :
      {R"({"b": "failed"})", R"({"b": {"result": "failure"}})",
       R"-({"jobs": [{"name": "s / b (1/2)", "conclusion": "failure"}, {"name": "s / b (2/2)", "conclusion": "success"}]})-",
       R"({"jobs": [{"step_key": "b", "state": "timed_out"}]})"})
    EXPECT_EQ(score(missed).status, 1) << missed;
  EXPECT_TRUE(score(R"({"a": "failed", "b": "passed"})").out.starts_with("No miss:"));
  EXPECT_TRUE(score(R"({"b": "canceled"})").out.starts_with("No miss is known"));
  EXPECT_EQ(score(R"({"b": "fialed"})").status, 2);
}

TEST(Await, NeedsTheThingItselfAndKeepsItsDeadline) {
  const Sandbox repo({});
  const auto await = [&](const std::string& flags) {
    return repo.shell("whittle await --interval 0.05 " + flags);
  };
  EXPECT_EQ(
      await("--timeout 60 --file f -- sh -c 'test -e tried && echo x > f; touch tried'").status, 0);
  EXPECT_TRUE(contains(await("--timeout 0.2 --file g -- touch g").err,
                       "gave up after 0.2: g is missing or empty"));
  EXPECT_TRUE(contains(await("--timeout 0.2 -- sleep 600").err, "did not end"));
  EXPECT_TRUE(
      contains(await("--timeout 1h --give-up-on 4 -- sh -c 'exit 4'").err, "exited with 4"));
  EXPECT_EQ(await("--timeout soon --file f").status, 2);
  const Result served =
      repo.shell(R"(python3 -u -m http.server -b 127.0.0.1 0 > ../log 2>&1 & trap "kill $!" EXIT
    whittle await --interval 0.05 -- grep -q port ../log; url=$(sed -n 's|.*(http://\(.*\)/).*|\1|p' ../log)
    whittle await --timeout 60 --url http://$url/f; whittle await --timeout 0 --url http://me:secret@$url/none)");
  EXPECT_TRUE(contains(served.err, "gave up after 0: the URL is missing or empty")) << served.err;
  EXPECT_FALSE(contains(served.err, "secret"));
}

TEST(Check, FindsEachKindOfProblem) {
  Recorded repo({{"a", "cat a/x shared/y"}, {"b", "true"}},
                merged(two_steps(), {{"shared/y", ""}, {"idle/z", ""}}));
  repo.record_all();
  const auto findings = [&] {
    Keys found;
    const Json report =
        parse_json(repo.shell("whittle check --format json --evidence ../evidence").out);
    for (const Json& finding : report.at("findings"))
      found.insert(finding.at("kind").get<std::string>() + " " +
                   finding.at("subject").get<std::string>());
    return found;
  };
  EXPECT_EQ(findings(), (Keys{"undeclared-use a", "unused-folder idle/"}));
  EXPECT_EQ(repo.shell("whittle check").status, 0);
  repo.edit(kPipelineFile, "if_changed: 'b/**'", "if_changed: 'moved/**', depends_on: gone");
  EXPECT_EQ(findings(), (Keys{"undeclared-use a", "dead-pattern moved/**",
                              "dangling-dependency gone", "no-evidence b"}));
  EXPECT_EQ(repo.shell("whittle check").status, 1);
}

TEST(Explain, AnswersForAStepOrAPath) {
  const Sandbox repo(two_steps());
  repo.commit({{"a/x", "1"}});
  EXPECT_TRUE(repo.must("whittle explain --base HEAD^ b").starts_with("b is skipped"));
  EXPECT_TRUE(contains(repo.must("whittle explain b/x"),
                       "would run 1 of 2 steps\n\nSteps (1)\n  b  b/x: it declares b/**"));
  EXPECT_TRUE(contains(repo.must("whittle explain new.bin"), "would run 2 of 2 steps"));
}

TEST(Replay, AgreesWithGenerateAndKeepsTextAsText) {
  const Sandbox repo(two_steps());
  repo.commit({{"a/x", "1"}});
  repo.commit({{"<script>x", ""}});
  repo.edit(kPipelineFile, "key: b, command: t", "key: b, command: t, parallelism: 3");
  repo.commit({{"b/x", "1"}});
  const Json history = parse_json(repo.must("whittle replay --format json"));
  std::vector<int> jobs;
  for (const Json& commit : history.at("commits")) jobs.push_back(commit.at("jobs").get<int>());
  EXPECT_EQ(jobs, (std::vector<int>{1, 2, 3, 3}));
  EXPECT_EQ(history.at("baseline"), 4);
  EXPECT_EQ(history.at("causes").at(0).at("cause"), "nothing says which steps use <script>x");
  const Result page = repo.shell("whittle replay --commits 3 --format html");
  EXPECT_TRUE(contains(page.out, "&#60;script&#62;x") && !contains(page.out, "<script"));
  EXPECT_TRUE(contains(page.err, "judged 3 of 3"));
}

TEST(Replay, FollowsADockerfileAsItChanges) {
  const Sandbox repo(
      merged(two_steps(), {{".whittle.yaml", "images: {ci: {}}"}, {"Dockerfile", "FROM x"}}));
  repo.commit({{"a/x", "1"}});
  repo.commit({{"Dockerfile", "FROM x\nCOPY a/x /"}});
  repo.commit({{"a/x", "2"}});
  EXPECT_TRUE(contains(repo.must("whittle replay"), "whittle runs 5 jobs"));
}

TEST(Rocprof, TraceAddsItsStepAndSpoilsNothing) {
  Files files{{kPipelineFile,
               "- {key: seen, command: t, if_changed: k.cu}\n- {key: traced, command: t, "
               "if_changed: other}\n"},
              {"k.cu",
               "namespace ops { template <class T> __global__ void a(T*) { 11; } }\n__global__ "
               "void b() { 21; }\n"}};
  const Sandbox repo(files);
  KernelEvidence{{{"k.cu", {"_ZN3ops1aIfEEvPT_", "_Z1bv"}, {}}}, {{"seen", {"_Z1bv"}}}, {}, "rocm"}
      .publish(repo);
  repo.write({{"../trace.csv",
               "\xEF\xBB\xBF\"Kind\",\"Kernel_Name\"\r\n\"KERNEL_DISPATCH\",\"void ops::a<float, "
               "2>(float*, int)\"\r\n"},
              {"../stats.csv", "Name,Calls\n_Z1bv.kd,2\n"},
              {"../bad.csv", "a,b\n1,2\n"}});
  const std::string import = "whittle import --evidence ../evidence --step ";
  repo.must(import + "traced --rocprof ../trace.csv; " + import + "seen --rocprof ../stats.csv");
  EXPECT_EQ(repo.runs_for("k.cu", "21", "2"), Keys{"seen"});
  EXPECT_TRUE(repo.runs_for("k.cu", "11", "1").contains("traced"));
  EXPECT_EQ(repo.runs_for({{"other", ""}}), Keys{"traced"});
  EXPECT_EQ(repo.shell(import + "seen --rocprof ../bad.csv").status, 2);
}

TEST(Terminal, ColourAndCompletion) {
  const Sandbox repo(two_steps());
  EXPECT_FALSE(contains(repo.must("whittle report"), "\033"));
  EXPECT_TRUE(contains(repo.must("NO_COLOR= CLICOLOR_FORCE=1 whittle report"), "\033[1m"));
  EXPECT_FALSE(contains(repo.must("NO_COLOR=1 CLICOLOR_FORCE=1 whittle report"), "\033"));
  const auto complete = [&](const std::string& words) {
    return repo.must("bash -c 'source <(whittle completion bash); COMP_WORDS=(" + words +
                     "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _whittle; echo ${COMPREPLY[*]}'");
  };
  EXPECT_EQ(complete("whittle rep"), "report replay");
  EXPECT_EQ(complete("whittle replay --as"), "--assume-fresh");
  EXPECT_EQ(complete("whittle replay --format h"), "html");
}

TEST(Completion, WorksInFishAndZsh) {
  const Sandbox repo({});
  EXPECT_EQ(repo.must("HOME=$PWD fish -c 'whittle completion fish | source; complete -C \"whittle "
                      "replay --format ht\"'"),
            "html");
  // What zsh runs at a tab: bashcompinit calls the function through its compgen.
  EXPECT_EQ(
      repo.must(
          "HOME=$PWD zsh -fc 'source <(whittle completion zsh); echo $_comps[whittle]; emulate sh\n"
          "COMP_WORDS=(whittle replay --format h); COMP_CWORD=3; _whittle; echo ${COMPREPLY[*]}'"),
      "_bash_complete -o default -F _whittle\ntext markdown json html");
}

}  // namespace
}  // namespace whittle::test
