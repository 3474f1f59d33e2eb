// Lists ctest's tests, runs those that are not left out, and reads their outcomes. ctest takes no
// list of tests to leave out, and its filters cannot be combined with ours.
//
// Say `ctest -L fast` lists a, b and c, which are numbers 2, 5 and 6 of the whole project, and b is
// left out. The filter gives way to `-I FILE`, with 2 and 6 in that file. A dry run must then list
// just a and c, or else the command runs as it was given.
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <utility>

#include "log_layout.h"
#include "runners/ctest/presets.h"
#include "runners/junit.h"
#include "runners/runner.h"
#include "supervisor.h"

namespace whittle::recorder {
namespace {

using nlohmann::json;

struct Flags {
  Words filters;  // which choose tests, and give way to our list
  Words rest;
  std::string folder = ".";
  std::string preset;
  std::string junit;  // the user's own report, from `folder`
};

bool is_among(const std::string& word, const std::string& words) {
  return (" " + words + " ").find(" " + word + " ") != std::string::npos;
}

// None for a dashboard, a script, a listing, or any other flag that is not known to be harmless.
std::optional<Flags> read_flags(const Words& words) {
  Flags flags;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string flag = words[i].substr(0, words[i].find('='));
    const bool filter = is_among(flag,
                                 "-R --tests-regex -E --exclude-regex -L --label-regex -LE "
                                 "--label-exclude -I --tests-information");
    const bool parallel = is_among(flag, "-j --parallel");
    const bool valued =
        filter || parallel ||
        is_among(
            flag,
            "--test-dir -C --build-config --timeout --preset --output-junit --repeat --test-load "
            "-O --output-log --resource-spec-file --test-output-size-passed "
            "--test-output-size-failed");
    if (!valued && !flag.starts_with("-j") &&
        !is_among(flag,
                  "-V -VV --verbose --extra-verbose --output-on-failure --progress --no-tests "
                  "--schedule-random --stop-on-failure --no-compress-output "
                  "--force-new-ctest-process --no-label-summary"))
      return std::nullopt;
    Words& kept = filter ? flags.filters : flags.rest;
    kept.push_back(words[i]);
    if (valued && flag == words[i] && i + 1 < words.size() &&
        !(parallel && words[i + 1].starts_with('-')))
      kept.push_back(words[++i]);
    const std::string value =
        kept.back().substr(kept.back().starts_with(flag + "=") ? flag.size() + 1 : 0);
    if (flag == "--test-dir") flags.folder = value;
    if (flag == "--preset") flags.preset = value;
    if (flag == "--output-junit") flags.junit = value;
  }
  return flags;
}

Words joined(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

// A report that we asked for would take the place of the preset's. False if that cannot be found.
bool add_preset(const Runner& runner, Flags& flags) {
  if (flags.preset.empty()) return true;
  const auto report = flags.junit.empty() ? report_of_preset(flags.preset) : flags.junit;
  if (!report || report->empty()) return report.has_value();
  flags.junit = *report;
  constexpr std::string_view kMark = "Test project ";
  std::istringstream lines(runner.output_with(joined(flags.rest, {"-N"})).value_or(""));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(kMark)) continue;
    flags.folder = line.substr(kMark.size());
    return true;
  }
  return false;
}

Words values_of(const json& test, const char* property) {
  for (const json& each : test.value("properties", json::array())) {
    if (each.at("name") != property) continue;
    return each.at("value").is_array() ? each.at("value").get<Words>() : Words{each.at("value")};
  }
  return {};
}

// False if fewer of a program's cases could change what ctest makes of it, or if it runs just one,
// as where CMake has discovered them.
bool may_be_divided(const json& test) {
  for (const json& each : test.value("properties", json::array())) {
    if (!is_among(each.at("name"),
                  "WORKING_DIRECTORY ENVIRONMENT ENVIRONMENT_MODIFICATION LABELS TIMEOUT COST "
                  "PROCESSORS PROCESSOR_AFFINITY RUN_SERIAL RESOURCE_LOCK RESOURCE_GROUPS DEPENDS "
                  "FIXTURES_REQUIRED REQUIRED_FILES SKIP_RETURN_CODE"))
      return false;
  }
  const Words command = test.value("command", Words());
  if (command.size() < 2 || command[1].find_first_of("*?[") != std::string::npos) return true;
  if (command[1].starts_with("--gtest_filter="))
    return command[1].find_first_of(":-", 2) != std::string::npos;
  return test.at("name").get<std::string>().find(replaced(command[1], "\\", "")) ==
         std::string::npos;
}

// Throws json::exception.
std::vector<Case> cases_of(const std::string& listing, std::vector<bool>& divisible) {
  const json tests =
      json::parse(listing.substr(std::min(listing.find("{\n"), listing.size()))).at("tests");
  std::vector<Case> cases;
  std::map<uint64_t, size_t> sharers;
  std::multimap<std::string, size_t> roles;  // "=NAME", or a fixture's name after '+' or '-'
  for (const json& test : tests) {
    const Words command = test.value("command", Words());
    roles.emplace("=" + test.at("name").get<std::string>(), cases.size());
    for (const std::string& fixture : values_of(test, "FIXTURES_SETUP"))
      roles.emplace("+" + fixture, cases.size());
    for (const std::string& fixture : values_of(test, "FIXTURES_CLEANUP"))
      roles.emplace("-" + fixture, cases.size());
    Case& added = cases.emplace_back(
        Case{test.at("name"), json{command, test.value("properties", json())}.dump()});
    for (const std::string& word : command) added.hash = whittle_add_word(added.hash, word.c_str());
    const char* inherited = std::getenv("GTEST_SHARD_INDEX");
    auto shard = inherited != nullptr ? std::optional<std::string>(inherited) : std::nullopt;
    for (const std::string& entry : values_of(test, "ENVIRONMENT")) {
      if (entry.starts_with("GTEST_SHARD_INDEX=")) shard = entry.substr(entry.find('=') + 1);
    }
    if (shard) added.hash = whittle_add_word(added.hash, shard->c_str());
    ++sharers[added.hash];
    divisible.push_back(may_be_divided(test));
    added.files = joined(values_of(test, "REQUIRED_FILES"), values_of(test, "WORKING_DIRECTORY"));
  }
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto link = [&](const char* property, const char* role, std::vector<size_t>& out) {
      for (const std::string& name : values_of(tests[i], property)) {
        for (auto [at, end] = roles.equal_range(role + name); at != end; ++at)
          out.push_back(at->second);
      }
    };
    // ctest makes a clean-up depend on every test of its fixture, only to come last.
    if (values_of(tests[i], "FIXTURES_CLEANUP").empty()) link("DEPENDS", "=", cases[i].needs);
    link("FIXTURES_REQUIRED", "+", cases[i].needs);
    link("FIXTURES_CLEANUP", "+", cases[i].needs);
    link("FIXTURES_REQUIRED", "-", cases[i].brings);
    link("FIXTURES_SETUP", "-", cases[i].brings);
    for (auto [at, end] = roles.equal_range("=" + cases[i].id); at != end; ++at)
      cases[i].brings.push_back(at->second);
    if (sharers[cases[i].hash] > 1) divisible[i] = false;
    for (const size_t needed : cases[i].needs) divisible[needed] = false;
  }
  return cases;
}

// Each line is like "  Test  #12: name".
std::multimap<std::string, std::string> numbers_in(const std::string& listing) {
  std::multimap<std::string, std::string> numbers;
  std::istringstream lines(listing);
  for (std::string line; std::getline(lines, line);) {
    const size_t mark = line.find('#');
    const size_t colon = line.find(": ");
    if (line.ends_with(" (Disabled)")) line.resize(line.size() - 11);
    if (line.starts_with("  Test ") && mark < colon && colon != std::string::npos)
      numbers.emplace(line.substr(colon + 2), line.substr(mark + 1, colon - mark - 1));
  }
  return numbers;
}

// The arguments that run just the kept tests. None unless ctest agrees that they do.
std::optional<Words> narrowed(const Runner& runner, const Flags& flags,
                              const std::vector<Case>& cases) {
  // A filter would change the numbers.
  const auto all = numbers_in(runner.output_with(joined(flags.rest, {"-N"})).value_or(""));
  std::set<std::string> wanted;
  std::string list = "0,0,0";
  for (const Case& test : cases) {
    if (!test.kept || !wanted.insert(test.id).second) continue;
    for (auto [at, end] = all.equal_range(test.id); at != end; ++at) list += "," + at->second;
  }
  const std::string file = runner.scratch + ".list";
  std::ofstream(file) << list << '\n';  // ctest drops the last byte
  // Only disabled tests may be left.
  const Words arguments = joined(flags.rest, {"-I", file, "--no-tests=ignore"});
  std::set<std::string> listed;
  for (const auto& [name, number] :
       numbers_in(runner.output_with(joined(arguments, {"-N"})).value_or("")))
    listed.insert(name);
  return listed == wanted ? std::optional(arguments) : std::nullopt;
}

void read_outcomes(const std::string& junit, std::vector<Case>& cases) {
  std::multimap<std::string, Case*> by_name;
  for (Case& test : cases) by_name.emplace(test.id, &test);
  for (const JunitCase& result : read_junit(text_of_report(junit))) {
    for (auto [at, end] = by_name.equal_range(result.name); at != end; ++at) {
      Case& test = *at->second;
      if (test.outcome == kWordUnreached || test.outcome == kWordPassed)
        test.outcome = result.status == "run"    ? kWordPassed
                       : result.status == "fail" ? kWordFailed
                                                 : kWordSkipped;
      test.seconds = result.seconds;
    }
  }
}

// Only the first run writes the user's own report.
int run_kept(const Runner& runner, const Flags& flags, std::vector<Case>& cases,
             const std::vector<bool>& divisible, bool is_first) {
  const bool own_report = is_first && !flags.junit.empty();
  auto left_out = static_cast<size_t>(std::ranges::count(cases, false, &Case::kept));
  Words arguments = runner.arguments;
  // A report of the user's own must still be written.
  if (left_out == cases.size() && own_report) {
    arguments = joined(flags.rest, {"-R", "^$", "--no-tests=ignore"});
  } else if (left_out > 0 && left_out < cases.size()) {
    const auto fewer = narrowed(runner, flags, cases);
    arguments = fewer.value_or(arguments);
    for (Case& test : cases) test.kept = test.kept || !fewer;
    if (!fewer) left_out = 0;
  }
  if (left_out > 0 && is_first)
    std::fprintf(stderr, "whittle: leaving out %zu of %zu tests\n", left_out, cases.size());
  const std::string junit = own_report
                                ? (std::filesystem::path(flags.folder) / flags.junit).string()
                                : runner.scratch + ".xml";
  if (!own_report) arguments = joined(arguments, {"--output-junit", junit});
  runner.announce_programs(cases, divisible);
  const int status = left_out == cases.size() && !own_report ? 0 : runner.run_with(arguments);
  if (WIFEXITED(status)) read_outcomes(junit, cases);
  return status;
}

}  // namespace

int run_ctest(Runner runner) {
  auto flags = read_flags(runner.arguments);
  std::vector<Case> cases;
  std::vector<bool> divisible;
  try {
    if (flags)
      cases = cases_of(
          runner.output_with(joined(runner.arguments, {"--show-only=json-v1"})).value_or(""),
          divisible);
  } catch (const json::exception&) {
    runner.exec_unmodified();
  }
  if (!flags || cases.empty() || !add_preset(runner, *flags)) runner.exec_unmodified();
  // Only by numbers does a job deal the tests by itself.
  const auto takes_numbers = [](const std::string& word) {
    return is_among(word.substr(0, word.find('=')), "-I --tests-information");
  };
  runner.choose(cases, std::ranges::any_of(flags->filters, takes_numbers));
  bool has_run = false;
  const int status = runner.run_checked(cases, [&](std::vector<Case>& wanted) {
    return run_kept(runner, *flags, wanted, divisible, !std::exchange(has_run, true));
  });
  runner.find_divided(cases);
  runner.report(cases, WIFEXITED(status));
  return end_as(status);
}

}  // namespace whittle::recorder
