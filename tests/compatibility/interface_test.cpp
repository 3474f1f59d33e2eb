// interface.txt lists what programs may rely on. Lines are added to it, and never removed.
#include <gtest/gtest.h>

#include "base/files.h"
#include "base/json.h"
#include "compatibility/fixture.h"

namespace whittle::test {
namespace {

// Each field's path and type.
void add_fields(const std::string& path, const Json& value, Keys& out) {
  if (!value.is_object()) out.insert(path + " " + value.type_name());
  for (auto item = value.begin(); value.is_structured() && item != value.end(); ++item) {
    if (path.ends_with(".env")) break;  // the user's names
    add_fields(value.is_array() ? path + "[]" : path + "." + item.key(), *item, out);
  }
}

void add_config_keys(const std::string& path, const Json& schema, Keys& out) {
  for (auto item = schema.begin(); schema.is_structured() && item != schema.end(); ++item) {
    if (!schema.is_object() || item.key() != "properties") {
      add_config_keys(path, *item, out);
      continue;
    }
    for (const auto& [name, inner] : item->items()) {
      out.insert(path + name);
      add_config_keys(path + name + ".", inner, out);
    }
  }
}

void add_commands(const Fixture& repo, Keys& out) {
  const std::string script = repo.must("whittle completion fish");
  for (const std::string_view line : lines_of(script)) {
    const auto words = split(line, " '");
    if (contains(line, "__fish_use_subcommand")) {
      out.insert("command " + std::string(words.back()));
      continue;
    }
    const std::string flag = "flag " + std::string(words.at(5)) + " --" + std::string(words.at(7));
    out.insert(flag);
    for (size_t i = 10; i < words.size(); ++i) out.insert(flag + " " + std::string(words[i]));
  }
}

void add_outputs(const Fixture& repo, Keys& out) {
  repo.must("cp -r '" + repo.folder + "/store' ../evidence");
  repo.edit("src/kernels.cu", "+= 3", "+= 4");
  repo.edit("invoices/tax.py", "CAP = 90", "CAP = int('90')");
  repo.edit("Dockerfile", "debian", "ubuntu");
  repo.edit("ci/steps.yml", "  - group",
            "  - {key: lost, command: x, depends_on: none, parallelism: 2}\n  - group");
  const std::string github = repo.generate("--format github --save-decision ../decision.json").out;
  for (const std::string_view line : lines_of(github)) {
    const size_t equals = line.find('=');
    add_fields("github " + std::string(line.substr(0, equals)), parse_json(line.substr(equals + 1)),
               out);
  }
  add_fields("decision ", read_json_file(repo.scratch + "/decision.json"), out);
  repo.must(
      "jq '.steps[0].run = false | .steps[0].baseline = true | .shadow = true' ../decision.json > "
      "../shadow.json");
  for (const std::string command : {"check --evidence ../evidence", "replay --evidence ../evidence",
                                    "score --decision ../shadow.json --result image=failed"}) {
    add_fields(command.substr(0, command.find(' ') + 1),
               parse_json(repo.shell("whittle " + command + " --format json").out), out);
  }
}

void add_single_tests(Keys& out) {
  const Fixture repo("2/single-tests");
  repo.must("cp -r '" + repo.folder + "/store' ../evidence");
  repo.commit({{"notes.txt", "new"}});
  add_fields("decision ", parse_json(repo.generate("--format json").out), out);
}

void add_workflows(Keys& out) {
  const Sandbox repo(
      Files{{".whittle.yaml", "pipeline: ci.yml"},
            {"ci.yml", "{on: push, jobs: {a: {runs-on: x, strategy: {matrix: {v: [1, 2]}}}}}"}});
  const Json job = parse_json(repo.generate("--format json").out).at("steps").at(0);
  add_fields("decision .steps[].legs[0].key", job.at("legs").at(0).at("key"), out);
  add_fields("github skip",
             parse_json(repo.must("whittle generate --format github | sed -n s/^skip=//p")), out);
}

TEST(Interface, IsWhatIsPinned) {
  const Fixture repo("1");
  Keys found;
  add_commands(repo, found);
  add_config_keys("config ", parse_json(repo.must("whittle schema")), found);
  for (const auto& [code, group] : select::kReasons) found.insert("reason " + std::string(code));
  for (const auto& [code, kind, remedy] : select::kStatuses)
    found.insert("standing " + std::string(kind) + " " + std::string(code));
  const std::string refusal =
      repo.shell("echo '- whittle: {zzzzzzzzzzzz: 1}' | whittle generate --pipeline -").err;
  for (const std::string_view key :
       split(std::string_view(refusal).substr(refusal.find("choose from") + 11), ", \n"))
    found.insert("step " + std::string(key));
  add_outputs(repo, found);
  add_single_tests(found);
  add_workflows(found);

  const std::string pinned = read_file(WHITTLE_SOURCE "/tests/compatibility/interface.txt");
  for (const std::string_view line : lines_of(pinned))
    EXPECT_EQ(found.erase(std::string(line)), 1U) << "a release promised this: " << line;
  EXPECT_TRUE(found.empty()) << "add these to interface.txt:\n"
                             << join({found.begin(), found.end()}, "\n");
}

}  // namespace
}  // namespace whittle::test
