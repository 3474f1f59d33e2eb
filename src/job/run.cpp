#include "job/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "base/console.h"
#include "base/files.h"
#include "base/json.h"
#include "base/path.h"
#include "base/process.h"
#include "base/unicode.h"
#include "recorder/format.h"
#include "report/json.h"
#include "report/summary.h"

namespace whittle::job {
namespace {

std::string recorder_path() { return own_folder() + "/whittle-record"; }

struct Verdict {
  bool run = true;
  std::string why;
  std::string variant{};
  Strings systems{};  // on which alone a skip holds
  Json tests{};       // null unless the step selects them
};

Verdict verdict_in(const Json& decision, const std::string& key) {
  Strings keys;
  for (const Json& step : decision.at("steps")) {
    keys.push_back(step.at("key"));
    if (keys.back() != key) continue;
    const std::string variant = std::to_string(decision.value("level", 1));
    if (decision.value("shadow", false))
      return {step.at("baseline"),
              "its declared paths decide",
              variant,
              {},
              step.contains("tests") ? Json::object() : Json()};
    const Json& reason = step.at("reasons").at(0);
    return {
        step.at("run"),
        report::describe({select::Code::Unproven, reason.value("path", ""), reason.at("detail")}),
        variant, step.value("systems", Strings()), step.value("tests", Json())};
  }
  return {true, "the decision has no such step" + suggest(key, keys)};
}

Verdict from_decision_file(const std::string& file, const std::string& key,
                           const std::string& repo) {
  const Json decision = read_json_file(file);
  if (const std::string head = git::Checkout(repo).head();
      !head.empty() && decision.value("head", "") != head)
    return {true, "the decision is for another commit"};
  return verdict_in(decision, key);
}

Verdict decide_here(plan::PlanOptions options, const std::string& key) {
  options.tracked_edits = true;
  const plan::Plan plan = plan::make_plan(options);
  warn(plan.decision.warnings);
  return verdict_in(parse_json(report::json(plan.decision)), key);
}

// Whatever goes wrong, the step runs.
Verdict verdict_on(const RunOptions& options, const std::string& key) {
  try {
    if (!options.decision_file.empty())
      return from_decision_file(options.decision_file, key, options.plan.project.repo);
    if (const std::string skipped = environment("WHITTLE_SKIPPED"); !skipped.empty())
      return has(parse_json(skipped).get<Strings>(), key)
                 ? Verdict{false, "the plan skips it"}
                 : Verdict{true, "the plan does not skip it"};
    return decide_here(options.plan, key);
  } catch (const std::exception& error) {
    return {true, std::string("there is no decision: ") + error.what()};
  }
}

}  // namespace

void record(Strings words) {
  words.insert(words.begin(), recorder_path());
  if (std::filesystem::exists(words.front())) become(words);
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (words.end() - dashes < 2) throw InputError(words.front() + " is missing");
  log("running unrecorded: " + words.front() + " is missing");
  become({dashes + 1, words.end()});
}

Strings leaving_out(const Json& tests) {
  if (!tests.is_object() || tests.value("leave_out", "").empty()) return {};
  Strings names;
  for (const std::string& path : tests.value("imports", Strings()))
    names.push_back(printable(name_of(path)));
  std::string plan = "imports " + join(names, "/") + "\n";
  if (tests.contains("runners"))
    plan += fmt::format("runners {}\n", tests.at("runners").get<uint32_t>());
  for (const char* list : {"leave_out", "leave_state", "leave_state_in_file"})
    plan += fmt::format("{} {}\n", list, printable(tests.at(list).get<std::string>()));
  return {"--plan-fd", std::to_string(descriptor_holding(plan))};
}

std::string describe_tests(const Json& tests) {
  if (tests.contains("all"))
    return "every test runs, since " + tests.at("all").at("detail").get<std::string>();
  return report::share_of_tests(tests.at("selected"), tests.at("total"),
                                tests.at("selected_seconds"), tests.at("seconds")) +
         ", and any that is new";
}

int run(const RunOptions& options) {
  const std::string key =
      options.target.empty() ? options.step : options.step + "-" + options.target;
  Verdict verdict = verdict_on(options, key);
  if (!verdict.systems.empty() && !has(verdict.systems, WHITTLE_SYSTEM))
    verdict = {true,
               "its recording is not of this system, " WHITTLE_SYSTEM,
               verdict.variant,
               {},
               verdict.tests.is_null() ? Json() : Json::object()};
  log((verdict.run ? "running " : "skipping ") + key + ": " + verdict.why);
  if (!verdict.run) return 0;
  Strings flags;
  try {
    if (!verdict.tests.empty()) log(key + ": " + describe_tests(verdict.tests));
    flags = leaving_out(verdict.tests);
  } catch (const std::exception& error) {
    log(key + ": every test runs, since the decision cannot be used: " + error.what());
  }
  if (!options.record.empty()) {
    const std::string& variant =
        options.plan.variant.empty() ? verdict.variant : options.plan.variant;
    flags.insert(flags.end(),
                 {"--out", options.record, "--variant", variant.empty() ? "1" : variant});
    if (options.tests || !verdict.tests.is_null()) flags.emplace_back("--tests");
    if (!options.shard.empty()) flags.insert(flags.end(), {"--shard", options.shard});
  }
  try {
    if (flags.empty()) become(options.command);
    flags.insert(flags.end(), {"--step", key, "--"});
    flags.insert(flags.end(), options.command.begin(), options.command.end());
    record(flags);
  } catch (const Error& error) {
    log(error.what());
    return 127;
  }
}

}  // namespace whittle::job
