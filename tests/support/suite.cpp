#include "support/suite.h"

#include "base/shell_words.h"
#include "plan/plan.h"

namespace whittle::test {
namespace {

std::string last_part(std::string_view id) { return std::string(id.substr(id.rfind("::") + 2)); }

Files with_suite(const Files& files) {
  return merged({{kPipelineFile, "- {key: t, command: $$RUN}\n"},
                 {".whittle.yaml", "tests: true\n"},
                 {".gitignore", "__pycache__\n"},
                 {"pytest.ini", "[pytest]\n"},
                 {"lib/__init__.py", ""},
                 {"lib/aside.py", functions({"lower(text): return text.lower()"})},
                 {"tests/test_0.py", "from lib.aside import lower\n" +
                                         functions({"test_aside(): assert lower('A') == 'a'"})}},
                files);
}

}  // namespace

std::string functions(const Strings& lines) {
  std::string text;
  for (const std::string& line : lines) {
    const size_t start = line.rfind('\n') + 1;
    const size_t body = line.find("): ", start) + 2;
    text += line.substr(0, start) + "def " + line.substr(start, body - start) + "\n   " +
            replace_all(line.substr(body), "; ", "\n    ") + "\n";
  }
  return text;
}

PytestProject with_bystander(const std::string& python, const std::string& library,
                             const std::string& tests, const std::string& command) {
  return {python,
          {{"lib/sums.py", functions({"one(): return 1", "two(): return 2"})},
           {"lib/shop.py", "from lib.sums import one, two\n" + library},
           {"tests/test_shop.py", "import pytest\nfrom lib import shop, sums\n" + tests},
           {"tests/test_z.py", "import lib.shop\n" + functions({"test_last(): pass"})}},
          command};
}

PytestProject::PytestProject(const std::string& python, const Files& files,
                             const std::string& script)
    : Sandbox(with_suite(files)),
      command(replace_all(script, "PYTEST",
                          python + "-B -m pytest -q -rpfE --tb=line -p no:cacheprovider")) {
  first = merge("--run-all");
}

PytestProject::Run PytestProject::tally(const std::string& script) const {
  const Result result = shell(script);
  Run run{.status = result.status, .output = result.out + result.err};
  for (const std::string_view line : lines_of(result.out)) {
    const auto words = split(line, " ");
    if (words.size() > 1 && is_one_of(words[0], "PASSED FAILED ERROR"))
      (words[0] == "PASSED" ? run.passed : run.failed)
          .insert(contains(words[1], "::") ? last_part(words[1]) : std::string(words[1]));
  }
  return run;
}

PytestProject::Run PytestProject::run_step(const std::string& generate,
                                           const std::string& record) const {
  must("whittle generate --evidence ../evidence --base " + base +
       " --save-decision ../decision.json " + generate);
  return tally("whittle run --step t --decision ../decision.json " + record + " -- sh -ec " +
               shell_quoted(command));
}

PytestProject::Run PytestProject::build(const std::string& flags) const {
  return run_step(flags, "");
}

PytestProject::Run PytestProject::merge(const std::string& flags) {
  must("rm -rf ../recordings; mkdir ../recordings");
  Run run = run_step(flags, "--record ../recordings");
  run.output += must("whittle collect --evidence ../evidence ../recordings 2>&1");
  base = must("git rev-parse HEAD");
  return run;
}

Keys PytestProject::selected() const {
  const plan::Plan plan = plan::make_plan({.project = {root, "", {}},
                                           .base = base,
                                           .head = "",
                                           .evidence = store,
                                           .variant = "",
                                           .labels = {}});
  const select::StepDecision& step = plan.decision.steps.at(0);
  const auto ids = plan.evidence->ids_of_tests(step.tests.value().recording);
  Keys keys;
  for (size_t i = 0; step.run && i < ids.size(); ++i) {
    if (!step.tests->left_out.test(i)) keys.insert(last_part(ids[i]));
  }
  return keys;
}

Keys PytestProject::selects(const Files& files) const {
  commit(files);
  Keys keys = selected();
  must("git reset -q --hard HEAD^");
  return keys;
}

Keys PytestProject::selects(const std::string& path, const std::string& from,
                            const std::string& to) const {
  edit(path, from, to);
  Keys keys = selected();
  must("git reset -q --hard HEAD^");
  return keys;
}

}  // namespace whittle::test
