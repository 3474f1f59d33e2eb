#include "job/run.h"

#include <algorithm>
#include <filesystem>

#include "base/console.h"
#include "base/files.h"
#include "base/json.h"
#include "base/process.h"
#include "recorder/format.h"
#include "report/summary.h"

namespace whittle::job {
namespace {

std::string recorder_path() { return own_folder() + "/whittle-record"; }

struct Verdict {
  bool run = true;
  std::string why;
  std::string variant{};
  Strings systems{};  // on which alone a skip holds
};

Verdict from_decision_file(const std::string& file, const std::string& key,
                           const std::string& repo) {
  const Json decision = read_json_file(file);
  if (const std::string head = git::Checkout(repo).head();
      !head.empty() && decision.value("head", "") != head)
    return {true, "the decision is for another commit"};
  for (const Json& step : decision.at("steps")) {
    if (step.at("key") != key) continue;
    const bool shadow = decision.value("shadow", false);
    return {step.at(shadow ? "baseline" : "run").get<bool>(),
            shadow ? "its declared paths decide"
                   : step.at("reasons").at(0).at("detail").get<std::string>(),
            std::to_string(decision.value("level", 1)),
            shadow ? Strings() : step.value("systems", Strings())};
  }
  return {true, "the decision has no such step"};
}

Verdict decide_here(plan::PlanOptions options, const std::string& key) {
  options.tracked_edits = true;
  const plan::Plan plan = plan::make_plan(options);
  warn(plan.decision.warnings);
  Strings keys;
  for (const select::StepDecision& step : plan.decision.steps) {
    if (step.key == key)
      return {step.run, report::describe(step.reasons.front()), std::to_string(plan.decision.level),
              step.systems};
    keys.push_back(step.key);
  }
  return {true, "the pipeline has no such step" + suggest(key, keys)};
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

int run(const RunOptions& options) {
  const std::string key =
      options.target.empty() ? options.step : options.step + "-" + options.target;
  Verdict verdict = verdict_on(options, key);
  if (!verdict.systems.empty() && !has(verdict.systems, WHITTLE_SYSTEM))
    verdict = {true, "its recording is not of this system, " WHITTLE_SYSTEM, verdict.variant};
  log((verdict.run ? "running " : "skipping ") + key + ": " + verdict.why);
  if (!verdict.run) return 0;
  Strings command = options.command;
  if (!options.record.empty()) {
    const std::string& variant =
        options.plan.variant.empty() ? verdict.variant : options.plan.variant;
    command.insert(command.begin(), {"--step", key, "--out", options.record, "--variant",
                                     variant.empty() ? "1" : variant, "--"});
  }
  try {
    if (!options.record.empty()) record(command);
    become(command);
  } catch (const Error& error) {
    log(error.what());
    return 127;
  }
}

}  // namespace whittle::job
