// What --apply-to does beside skipping.
#include <gtest/gtest.h>

#include "base/shell_words.h"
#include "base/yaml/parse.h"
#include "support/recorded.h"

namespace whittle::test {
namespace {

class Applying : public testing::Test {
 protected:
  // By key.
  std::map<std::string, yaml::Node> applied(const std::string& theirs, const std::string& flags) {
    repo.write({{"../theirs.yml", theirs}});
    const Result result = repo.generate("--apply-to ../theirs.yml " + flags);
    EXPECT_EQ(result.status, 0) << result.err;
    repo.write({{"../out.yml", result.out}});
    repo.must("check-jsonschema --builtin-schema vendor.buildkite ../out.yml");
    std::map<std::string, yaml::Node> steps;
    const yaml::Node document = yaml::parse("", result.out);
    for (const yaml::Node& item : document["steps"].items()) {
      for (const yaml::Node& step :
           item["steps"].present() ? item["steps"].items() : std::vector{item})
        steps[step["key"].text()] = step;
    }
    return steps;
  }

  static bool is_recorded(const yaml::Node& step) {
    return contains(step["command"].text(), "whittle-record");
  }

  Recorded repo{{{"a", "cat a.txt"}, {"b", "cat b.txt"}, {"c", "true"}, {"d", "true"}},
                {{"a.txt", "1"}, {"b.txt", "1"}}};
};

TEST_F(Applying, RecordsWhatRunsUnaskedAndAwaitsJustThat) {
  const std::string theirs =
      "steps: [{group: g, steps: [{key: a, commands: [echo first, cat a.txt], agents: {queue: "
      "gpu}},"
      "{block: Approve, key: ok, depends_on: []}, {key: b, command: deploy, depends_on: ok}]},"
      "{key: c, command: 'echo $$BUILDKITE_BRANCH'}, {key: other, command: x}]";
  for (const std::string flags : {"--record --run-all", "--record --shadow"}) {
    auto steps = applied(theirs, flags);
    EXPECT_EQ(steps["a"]["agents"]["queue"].text(), "gpu");
    EXPECT_EQ(
        repo.must("sh -ec " + shell_quoted(replace_all(steps["a"]["command"].text(), "$$", "$")) +
                  " 2> /dev/null | head -1; rm .whittle-recordings/a-*.recording"),
        "first");
    EXPECT_FALSE(is_recorded(steps["b"]) || is_recorded(steps["c"]) || is_recorded(steps["other"]));
    EXPECT_EQ(steps["b"]["depends_on"].text(), "ok");
    EXPECT_EQ(steps["whittle-collect"]["depends_on"].as_strings(""), (Strings{"a", "c"}));
  }
}

TEST_F(Applying, TakesAnOfferOnlyForARecordedStepThatTheChangeReaches) {
  repo.record("a", "cat a.txt");
  repo.record("b", "cat b.txt");
  repo.record("d", "cat a.txt");
  repo.collect();
  repo.commit({{"a.txt", "2"}});
  std::string theirs = "- {key: image, command: build}\n";
  for (const std::string key : {"a", "b", "c", "d"}) {
    theirs += replace_all("- {block: Run, key: offer-@, depends_on: image" +
                              std::string(key == "d" ? ", fields: [{key: k, text: t}]" : "") +
                              "}\n- {key: @, command: x, depends_on: [offer-@]}\n",
                          "@", key);
  }
  auto steps = applied(theirs, "");
  EXPECT_EQ(steps["a"]["depends_on"].as_strings(""), Strings{"image"});
  for (const std::string key : {"b", "c", "d"})
    EXPECT_EQ(steps[key]["depends_on"].as_strings(""), Strings{"offer-" + key});
}

TEST_F(Applying, APodIsRecordedOnlyIfItRunsNothingButTheCommand) {
  for (const auto& [settings, recorded] : std::map<std::string, bool>{
           {"podSpec: {containers: [image: x]}", true},
           {"podSpecPatch: {containers: [{name: container-0}, {name: checkout}]}", true},
           {"podSpec: {containers: [{image: x, command: [other]}]}", false},
           {"podSpec: {containers: [image: x, image: y]}", false},
           {"podSpec: {initContainers: [image: x]}", false},
           {"sidecars: [image: x]", false}}) {
    auto steps = applied("[{key: a, command: x, plugins: [kubernetes: {" + settings + "}]}]",
                         "--record --run-all");
    EXPECT_EQ(is_recorded(steps["a"]), recorded) << settings;
  }
}

TEST(ApplyToAQuotedCommand, NeitherItNorAPackageThatALauncherNamesIsAPartOfTheStep) {
  const Sandbox repo({{"../theirs.yml",
                       "[{key: a, command: ['echo \"+++ python check.py\"', 'sh "
                       "launch.sh \"python check.py\"']}]"},
                      {kPipelineFile, "[{key: a, command: python check.py}, {key: b, command: x}]"},
                      {"check.py", "import lib.deep\n"},
                      {"launch.sh", "python lib/probe.py\ncase $1 in *.py) ;; esac\n"},
                      {"lib/__init__.py", ""},
                      {"lib/probe.py", "import lib.deep\n"},
                      {"lib/deep.py", ""}});
  const auto is_redefined = [&](const std::string& path) {
    repo.must("git reset -q --hard " + repo.base);
    repo.commit({{path, "A = 1\n"}});
    repo.generate("--apply-to ../theirs.yml --save-decision ../d.json");
    return repo.shell("grep -q definition-changed ../d.json").status == 0;
  };
  EXPECT_FALSE(is_redefined("lib/deep.py"));
  EXPECT_TRUE(is_redefined("lib/probe.py"));
}

}  // namespace
}  // namespace whittle::test
