#include "job/instruction.h"

#include "base/console.h"
#include "job/share.h"
#include "recorder/format.h"
#include "report/deal_json.h"
#include "report/json.h"
#include "report/summary.h"

namespace whittle::job {
namespace {

StepInstruction instruction_of(const Json& decision, const Json& step) {
  const std::string variant = std::to_string(decision.value("level", 1));
  const Json all_tests = with_all_tests(step.value("tests", Json()));
  if (decision.value("shadow", false))
    return {step.at("baseline"), "in shadow mode its declared paths decide", variant, all_tests,
            true};
  if (step.contains("systems") && !has(step.at("systems").get<Strings>(), WHITTLE_SYSTEM))
    return {true, "it was not recorded on this system, " WHITTLE_SYSTEM, variant, all_tests};
  const Json& reason = step.at("reasons").at(0);
  return {step.at("run"),
          report::describe({select::Code::Unproven, reason.value("path", ""), reason.at("detail")}),
          variant, step.value("tests", Json())};
}

StepInstruction instruction_in(const Json& decision, const std::string& key) {
  Strings keys;
  for (const Json* step : report::entries_of(decision)) {
    keys.push_back(step->at("key"));
    if (keys.back() != key) continue;
    StepInstruction instruction = instruction_of(decision, *step);
    instruction.head = decision.value("head", "");
    instruction.keeps_passes = decision.contains("keeps_passes");
    if (instruction.keeps_passes)
      instruction.show_output = decision.at("keeps_passes").at("show_output");
    instruction.checkers = decision.value("checkers", Strings());
    if (step->contains("split")) instruction.deal = report::read_deal(step->at("split"));
    return instruction;
  }
  return {true, "the decision has no such step" + suggest(key, keys)};
}

}  // namespace

Json with_all_tests(const Json& choice) {
  if (!choice.is_object()) return {};
  Json tests = Json::object();
  for (const char* list : {"writers", "importers", "fillers", "expected"})
    tests[list] = choice.value(list, "");
  return tests;
}

std::optional<StepInstruction> saved_instruction(const std::string& file, const std::string& key,
                                                 const std::string& head) {
  const Json decision = read_json_file(file);
  if (!head.empty() && decision.value("head", "") != head) return std::nullopt;
  return instruction_in(decision, key);
}

StepInstruction fresh_instruction(const plan::PlanOptions& options, const std::string& key) {
  plan::Plan plan = plan::make_plan(options);
  warn(plan.decision.warnings);
  for (select::StepDecision& step : plan.decision.steps) {
    if (step.deal) step.deal = without_evidence(std::move(*step.deal));
  }
  return instruction_in(parse_json(report::json(plan.decision)), key);
}

}  // namespace whittle::job
