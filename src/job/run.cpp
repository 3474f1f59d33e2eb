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
#include "job/retry.h"
#include "job/share.h"
#include "report/json.h"
#include "report/summary.h"

namespace whittle::job {
namespace {

std::string recorder_path() { return own_folder() + "/whittle-record"; }

// Whatever goes wrong, the step runs.
StepInstruction instruction_for(const RunOptions& options, const std::string& key) {
  try {
    if (!options.decision_file.empty())
      return saved_instruction(options.decision_file, key,
                               git::Checkout(options.plan.project.repo).head())
          .value_or(StepInstruction{true, "the decision is for another commit"});
    if (const std::string skipped = environment("WHITTLE_SKIPPED"); !skipped.empty())
      return has(parse_json(skipped).get<Strings>(), key)
                 ? StepInstruction{false, "WHITTLE_SKIPPED lists it"}
                 : StepInstruction{true, "WHITTLE_SKIPPED does not list it"};
    plan::PlanOptions here = options.plan;
    here.tracked_edits = true;
    return fresh_instruction(here, key);
  } catch (const std::exception& error) {
    return {true, std::string("there is no decision: ") + error.what()};
  }
}

}  // namespace

void record(Strings words) {
  words.insert(words.begin(), recorder_path());
  if (std::filesystem::exists(words.front())) become(words);
  const auto dashes = std::find(words.begin(), words.end(), "--");
  if (words.end() - dashes < 2)
    throw InputError(words.front() + " is missing; install whittle again");
  log("running unrecorded: " + words.front() + " is missing; install whittle again");
  become({dashes + 1, words.end()});
}

Strings leaving_out(const Json& choice, const std::string& share) {
  const Json tests = choice.is_object() ? choice : Json::object();
  const bool leaves_out = !tests.value("leave_out", "").empty();
  if (!leaves_out && share.empty()) return {};
  Strings names;
  for (const std::string& path : tests.value("imports", Strings()))
    names.push_back(printable(name_of(path)));
  std::string plan = share + "imports " + join(names, "/") + "\n";
  plan += fmt::format("runners {}\n", report::runners_of(tests));
  for (const char* list : {"leave_out", "leave_state", "leave_state_in_file"}) {
    if (leaves_out)
      plan += fmt::format("{} {}\n", list, printable(tests.at(list).get<std::string>()));
  }
  // Without these, the job takes every write for a surprise.
  for (const char* list :
       {"writers", "touched", "importers", "fillers", "assumed", "expected", "pure"})
    plan += fmt::format("{} {}\n", list, printable(tests.value(list, "")));
  for (const char* list : {"installed", "reached"})
    plan += fmt::format("{} {}\n", list, printable(tests.value(list, "")));
  return {"--plan-fd", std::to_string(descriptor_holding(plan))};
}

std::string describe_tests(const Json& tests) {
  const auto why = [](const Json& reason) {
    return report::describe(
        {select::Code::Unproven, reason.value("path", ""), reason.at("detail")});
  };
  if (tests.contains("all")) return "every test runs, since " + why(tests.at("all"));
  const Json& reasons = tests.at("reasons");
  const auto widest = std::max_element(reasons.begin(), reasons.end(), [](auto& a, auto& b) {
    return a.at("tests") < b.at("tests");
  });
  return report::share_of_tests(tests.at("selected"), tests.at("total"),
                                tests.at("selected_seconds"), tests.at("seconds")) +
         ", plus any that is new or that a selected one needs" +
         (reasons.empty() ? "" : ": " + why(*widest));
}

std::string variant_of(const RunOptions& options, const StepInstruction& instruction) {
  const std::string& variant =
      options.plan.variant.empty() ? instruction.variant : options.plan.variant;
  return variant.empty() ? "1" : variant;
}

int start(const RunOptions& options, const std::string& key, StepInstruction instruction,
          Strings flags) {
  Strings plan;
  try {
    if (instruction.tests.contains("total")) log(key + ": " + describe_tests(instruction.tests));
    leave_out_passed(options, key, instruction);
    const Shard shard = instruction.deal ? Shard::of(options.shard) : Shard();
    if (shard.count > 1)
      log(fmt::format("{}: this is job {} of {}, and runs its share", key, shard.index + 1,
                      shard.count));
    plan =
        leaving_out(instruction.tests, instruction.deal ? share_of(*instruction.deal, shard) : "");
  } catch (const std::exception& error) {
    log(key + ": every test runs, since the decision cannot be used: " + error.what());
  }
  flags.insert(flags.end(), plan.begin(), plan.end());
  if (!options.record.empty()) {
    flags.insert(flags.end(),
                 {"--out", options.record, "--variant", variant_of(options, instruction)});
    if (!plan.empty() && instruction.tests.contains("ground"))
      flags.insert(flags.end(), {"--ground", instruction.tests.value("ground", "")});
    if (options.tests || !instruction.tests.is_null()) flags.emplace_back("--tests");
    if (!instruction.checkers.empty())
      flags.push_back("--checkers=" + join(instruction.checkers, " "));
    if (!options.shard.empty()) flags.insert(flags.end(), {"--shard", options.shard});
  }
  try {
    if (plan.empty() && options.record.empty()) become(options.command);
    flags.insert(flags.end(), {"--step", key, "--"});
    flags.insert(flags.end(), options.command.begin(), options.command.end());
    record(flags);
  } catch (const Error& error) {
    log(error.what());
    return 127;
  }
}

int run(const RunOptions& options) {
  const std::string key =
      options.target.empty() ? options.step : options.step + "-" + options.target;
  const StepInstruction instruction = instruction_for(options, key);
  log((instruction.run ? "running " : "skipping ") + key + ": " + instruction.why);
  return instruction.run ? start(options, key, instruction, {}) : 0;
}

}  // namespace whittle::job
