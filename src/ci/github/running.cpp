#include "ci/github/running.h"

#include <fmt/core.h>

#include "base/files.h"
#include "ci/github/outputs.h"
#include "ci/github/strategy.h"
#include "ci/github/triggers.h"

namespace whittle::ci::github {
namespace {

// The variable holds "owner/repo/.github/workflows/ci.yml@refs/heads/main".
bool is_running(const WorkflowPosition& origin) {
  return contains(environment("GITHUB_WORKFLOW_REF"), "/" + origin.file + "@");
}

Json passed_by_action(const char* variable) {
  const std::string text = environment(variable);
  const Json value = text.empty() ? Json() : parse_json(text);
  return canonical(value.empty() ? Json() : value);
}

// An unknown part of `expected` fits anything.
bool agrees(const Json& expected, const Json& actual) {
  if (expected.is_binary()) return true;
  if (is_known(expected)) return canonical(expected.empty() ? Json() : expected) == actual;
  for (const auto& [key, value] : expected.items()) {
    if (!actual.contains(key) || !agrees(value, actual[key])) return false;
  }
  return true;
}

}  // namespace

std::optional<ThisJob> this_job(const pipeline::Pipeline& pipeline, bool after_map) {
  const std::vector<WorkflowPosition>* all = origins(pipeline);
  const Json matrix = passed_by_action("WHITTLE_MATRIX");
  const Json inputs = passed_by_action("WHITTLE_INPUTS");
  std::vector<size_t> fitting;
  for (size_t i = 0; all != nullptr && i < all->size(); ++i) {
    const WorkflowPosition& origin = (*all)[i];
    if (is_running(origin) && origin.inner == environment("GITHUB_JOB") &&
        origin.after_map == after_map && agrees(origin.matrix, matrix) &&
        agrees(origin.inputs, inputs))
      fitting.push_back(i);
  }
  if (fitting.size() != 1) return std::nullopt;
  const size_t step = fitting.front();
  const HookInfo& hook_info = (*all)[step].hook_info;
  const bool needed = any(
      pipeline.steps, [&](const pipeline::Step& other) { return other.order.upstream.test(step); });
  return ThisJob{step, fmt::format("{:x}", stable_hash(Json::array({matrix, inputs}).dump())),
                 hook_info.scripts, hook_info.only_scripts && !needed};
}

std::string job_outputs(const pipeline::Pipeline& pipeline, const select::Decision& decision) {
  const std::vector<WorkflowPosition>& all = *origins(pipeline);
  const std::string event = environment("GITHUB_EVENT_NAME");
  // Main runs everything, to record it.
  const bool may_skip = event.empty() || in_proposed_change();
  std::set<std::string> skippable;
  OrderedJson running = OrderedJson::array();
  OrderedJson skipped = OrderedJson::array();
  std::map<std::string, bool> flags;
  for (size_t i = 0; i < all.size(); ++i) {
    const select::StepDecision& step = decision.steps[i];
    flags["run_" + output_name(step.job)] |= step.starts();
    if (i == 0 || decision.steps[i - 1].job != step.job)
      (step.starts() ? running : skipped).push_back(step.job);
    if (may_skip && !step.starts() && (event.empty() || is_running(all[i])))
      skippable.insert(all[i].job);
  }
  for (size_t i = 0; event.empty() && i < all.size(); ++i) {
    if (decision.steps[i].starts()) skippable.erase(all[i].job);  // two workflows may share an id
  }
  std::string out =
      output_line("skip", " " + join({skippable.begin(), skippable.end()}, " ") + " ") +
      output_line("any", !running.empty()) + output_line("keys", running) +
      output_line("skipped", skipped);
  if (any(all,
          [](const WorkflowPosition& origin) { return is_running(origin) && !origin.may_upload; }))
    out += output_line("artifacts", false);
  for (const auto& [name, run] : flags) out += output_line(name, run);
  return out;
}

}  // namespace whittle::ci::github
