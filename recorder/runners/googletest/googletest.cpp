// Lists a GoogleTest program's tests, runs those that are not left out, and reads their outcomes.
//
// Say `--gtest_list_tests` gives Add.Small, Add.Large and Mul.Small, and Add.Large is left out. The
// program is run with a file of flags that has `--gtest_filter=Add.Small:Mul.Small`. But main() may
// set a filter of its own, so a second listing must give just those two, or else all three run.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "log_layout.h"
#include "runners/junit.h"
#include "runners/runner.h"
#include "supervisor.h"

namespace whittle::recorder {
namespace {

// The last of a flag wins, and any flag beats the environment.
std::string setting(const Runner& runner, const std::string& flag, const char* variable) {
  const char* inherited = std::getenv(variable);
  std::string value = inherited != nullptr ? inherited : "";
  for (const std::string& word : runner.arguments) {
    if (word.starts_with("--gtest_" + flag + "=")) value = word.substr(word.find('=') + 1);
  }
  return value;
}

bool is_understood(const std::string& word) {
  for (const std::string flag : {"filter=", "output=", "color", "brief", "print_time", "shuffle",
                                 "random_seed=", "also_run_disabled_tests", "death_test_style="}) {
    if (word.starts_with("--gtest_" + flag)) return true;
  }
  return word.find("gtest") == std::string::npos && word != "--help" && word != "-h";
}

// A suite's line ends in a dot, and its tests are indented. Either may have a comment on a
// parameter.
std::vector<Case> cases_in(const std::string& listing, const std::string& program) {
  std::vector<Case> cases;
  std::istringstream lines(listing);
  for (std::string line, suite; std::getline(lines, line);) {
    const std::string text = line.substr(0, line.find("  # "));
    if (!text.starts_with("  ")) {
      suite = text.ends_with('.') ? text.substr(0, text.size() - 1) : "";
    } else if (const std::string name = text.substr(2); !suite.empty()) {
      cases.push_back({suite + "." + name, program,
                       whittle_add_word(whittle_add_word(0, suite.c_str()), name.c_str())});
      cases.back().suite = suite;
    }
  }
  return cases;
}

// Takes out the tests that GoogleTest would deal to other shards.
void drop_other_shards(const Runner& runner, std::vector<Case>& cases) {
  const auto number = [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? std::atol(value) : 0;
  };
  const long shards = number("GTEST_TOTAL_SHARDS");
  const std::string flag = "--gtest_also_run_disabled_tests";
  const bool with_disabled =
      std::count(runner.arguments.begin(), runner.arguments.end(), flag) > 0 ||
      std::atol(
          setting(runner, "also_run_disabled_tests", "GTEST_ALSO_RUN_DISABLED_TESTS").c_str()) != 0;
  long dealt = 0;
  std::erase_if(cases, [&](const Case& test) {
    const bool disabled = !with_disabled && (test.id.starts_with("DISABLED_") ||
                                             test.id.find(".DISABLED_") != std::string::npos ||
                                             test.id.find("/DISABLED_") != std::string::npos);
    return disabled || (shards >= 2 && dealt++ % shards != number("GTEST_SHARD_INDEX"));
  });
}

std::vector<Case> listed_with(const Runner& runner, Words arguments, const std::string& program) {
  arguments.insert(arguments.end(), {"--gtest_list_tests", "--gtest_output="});
  return cases_in(runner.output_with(arguments).value_or(""), program);
}

// The arguments that run just the kept tests. None unless the program agrees that they do. The
// filter takes the place of one that main() may have set, so it names all that is to run.
std::optional<Words> with_filter(const Runner& runner, const std::vector<Case>& cases) {
  Words wanted;
  std::string filter;
  for (const Case& test : cases) {
    if (test.kept) filter += (filter.empty() ? "" : ":") + wanted.emplace_back(test.id);
  }
  std::ofstream(runner.scratch + ".flags") << "--gtest_filter=" << filter << '\n';
  Words arguments = runner.arguments;
  arguments.push_back("--gtest_flagfile=" + runner.scratch + ".flags");
  return std::ranges::equal(listed_with(runner, arguments, ""), wanted, {}, &Case::id)
             ? std::optional(arguments)
             : std::nullopt;
}

// `output` is a format, and may go on to a file or a folder. GoogleTest overwrites nothing there.
std::string file_of_report(const Runner& runner, const std::string& output) {
  const size_t colon = output.find(':');
  const std::string extension = "." + output.substr(0, colon);
  if (colon == std::string::npos) return "test_detail" + extension;
  std::string place = output.substr(colon + 1);
  if (!place.ends_with('/')) return place;
  place += std::filesystem::path(runner.name).filename();
  std::string file = place + extension;
  for (int number = 1; access(file.c_str(), F_OK) == 0; ++number)
    file = place + "_" + std::to_string(number) + extension;
  return file;
}

std::vector<JunitCase> read_json_report(const std::string& text) try {
  std::vector<JunitCase> results;
  const auto report = nlohmann::json::parse(text);
  for (const auto& suite : report.at("testsuites")) {
    for (const auto& test : suite.at("testsuite"))
      results.push_back({test.at("classname"), test.at("name"), "",
                         test.value("result", "") == "COMPLETED" ? "completed" : "",
                         std::atof(test.value("time", "").c_str()), test.contains("failures")});
  }
  return results;
} catch (const nlohmann::json::exception&) {
  return {};
}

// True if one of them failed.
bool set_outcomes(const std::vector<JunitCase>& results, std::vector<Case>& cases) {
  std::map<std::string, Case*> by_id;
  for (Case& test : cases) {
    by_id[test.id] = &test;
    if (test.kept) test.outcome = kWordUnreached;
  }
  bool failed = false;
  for (const JunitCase& result : results) {
    const auto found = by_id.find(result.classname + "." + result.name);
    if (found == by_id.end()) continue;
    // Before version 1.10 no test could skip itself, and a report had no result.
    const bool completed =
        result.result.empty() ? result.status == "run" : result.result == "completed";
    found->second->outcome = result.failed ? kWordFailed : completed ? kWordPassed : kWordSkipped;
    failed = failed || result.failed;
  }
  return failed;
}

// An empty value removes it.
void set_variable(const char* name, const std::string& value) {
  value.empty() ? unsetenv(name) : setenv(name, value.c_str(), 1);
}

}  // namespace

int run_googletest(Runner runner) {
  std::string own_report = setting(runner, "output", "GTEST_OUTPUT");
  if (const char* file = std::getenv("XML_OUTPUT_FILE"); own_report.empty() && file != nullptr)
    own_report = std::string("xml:") + file;
  if (!std::all_of(runner.arguments.begin(), runner.arguments.end(), is_understood))
    runner.exec_unmodified();
  std::string program = runner.path();
  for (const std::string& word : runner.arguments)
    program += word.starts_with("--gtest_") ? "" : " " + word;
  runner.announce({});
  std::vector<Case> cases = listed_with(runner, runner.arguments, program);
  drop_other_shards(runner, cases);
  if (cases.empty()) runner.exec_unmodified();
  const std::string shards = setting(runner, "total_shards", "GTEST_TOTAL_SHARDS");
  const std::string shard = setting(runner, "shard_index", "GTEST_SHARD_INDEX");
  size_t left_out = runner.choose(cases, std::atol(shards.c_str()) > 1);
  // main() may refuse to run no test. It must still start if it is to write a report.
  if (left_out == cases.size() && own_report.empty()) {
    std::fprintf(stderr, "whittle: leaving out all %zu tests\n", left_out);
    runner.report(cases, true);
    return 0;
  }
  if (left_out == cases.size()) {
    cases.front().kept = true;
    --left_out;
  }
  bool blamed = false;
  bool has_run = false;
  const int status = runner.run_checked(cases, [&](std::vector<Case>& wanted) {
    const auto fewer =
        std::ranges::all_of(wanted, &Case::kept) ? std::nullopt : with_filter(runner, wanted);
    for (Case& test : wanted) test.kept = test.kept || !fewer;
    if (!std::exchange(has_run, true) && fewer)
      std::fprintf(stderr, "whittle: leaving out %zu of %zu tests\n", left_out, wanted.size());
    // A filter changes the dealing, and another shard's job may have left nothing out.
    set_variable("GTEST_TOTAL_SHARDS", fewer ? "" : shards);
    set_variable("GTEST_SHARD_INDEX", fewer ? "" : shard);
    const std::string report =
        own_report.empty() ? runner.scratch + ".xml" : file_of_report(runner, own_report);
    // Unlike a flag, this gives way to a report that main() asks for.
    if (own_report.empty()) set_variable("GTEST_OUTPUT", "xml:" + report);
    const int ending = runner.run_cases(fewer.value_or(runner.arguments), wanted);
    const std::string text = WIFEXITED(ending) ? text_of_report(report) : "";
    blamed =
        set_outcomes(own_report.starts_with("json") ? read_json_report(text) : read_junit(text),
                     wanted) ||
        ending == 0;
    return ending;
  });
  runner.report(cases, blamed);
  return end_as(status);
}

}  // namespace whittle::recorder
