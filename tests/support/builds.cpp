#include "support/builds.h"

#include <fmt/core.h>

#include "base/shell_words.h"
#include "base/yaml/parse.h"

namespace whittle::test {

Strings OneStepProject::Build::sorted() const {
  Strings all;
  for (const Strings& job : jobs) all.insert(all.end(), job.begin(), job.end());
  std::ranges::sort(all);
  return all;
}

OneStepProject::OneStepProject(std::string script, const std::string& attributes,
                               const Files& files)
    : Sandbox(merged({{kPipelineFile, "- {key: t, command: $$RUN, " + attributes + "}\n"},
                      {".whittle.yaml", "tests: true\n"},
                      {".gitignore", "__pycache__\nbuild\n"},
                      {"pytest.ini", "[pytest]\n"},
                      {"lib/__init__.py", ""}},
                     files)),
      command(std::move(script)) {}

OneStepProject::Build OneStepProject::build(const std::string& generate, const std::string& run,
                                            const std::string& before_job) const {
  const std::string pipeline =
      must(fmt::format("whittle generate --evidence ../evidence --base {} --save-decision "
                       "../decision.json {}",
                       base, generate));
  const yaml::Node step = yaml::parse("pipeline", pipeline)["steps"].items().at(0);
  return run_jobs(step["skip"].present() ? 0 : step["parallelism"].as_int("jobs", 1, 1, 100), run,
                  before_job);
}

OneStepProject::Build OneStepProject::run_jobs(int jobs, const std::string& run,
                                               const std::string& before_job) const {
  Build build;
  for (int job = 0; job < jobs; ++job) {
    const Result result = shell(
        fmt::format("export JOB={0} BUILDKITE_PARALLEL_JOB={0} BUILDKITE_PARALLEL_JOB_COUNT={1}\n"
                    "cp ../decision.json ../own.json\n{2}\n"
                    "whittle run --step t --decision ../own.json {3} -- sh -ec {4}",
                    job, jobs, before_job, run, shell_quoted(command)));
    build.is_red = build.is_red || result.status != 0;
    build.output += result.out + result.err;
    Strings& names = build.jobs.emplace_back();
    for (const std::string_view line : lines_of(result.out)) {
      if (const size_t at = line.find("RAN "); at != std::string_view::npos)
        names.emplace_back(trim(line.substr(at + 4)));
    }
  }
  return build;
}

OneStepProject::Build OneStepProject::merge(const std::string& generate) {
  must("rm -rf ../recordings; mkdir ../recordings");
  Build done = build("--record " + generate, "--record ../recordings");
  done.output += must("whittle collect --evidence ../evidence ../recordings 2>&1");
  base = must("git rev-parse HEAD");
  return done;
}

std::string printing_tests(const std::string& imports, const Strings& tests) {
  std::string text = imports + "\n";
  for (const std::string& test : tests) {
    const size_t colon = test.find(": ");
    text += fmt::format("def test_{0}():\n    print('RAN', '{0}')\n    {1}\n",
                        test.substr(0, colon), replace_all(test.substr(colon + 2), "; ", "\n    "));
  }
  return text;
}

}  // namespace whittle::test
