#include "ci/github/running.h"

#include <fmt/core.h>

#include "base/files.h"
#include "ci/github/markers.h"
#include "ci/github/outputs.h"
#include "ci/github/strategy.h"
#include "ci/github/triggers.h"

namespace whittle::ci::github {
namespace {

// The variable holds "owner/repo/.github/workflows/ci.yml@refs/heads/main".
bool is_running(const WorkflowPosition& origin) {
  return contains(environment("GITHUB_WORKFLOW_REF"), "/" + origin.file + "@");
}

Json passed(const Json& value) { return canonical(value.empty() ? Json() : value); }

Json passed_by_action(const char* variable) {
  const std::string text = environment(variable);
  return passed(text.empty() ? Json() : parse_json(text));
}

// An unknown part of `expected` fits anything.
bool agrees(const Json& expected, const Json& actual) {
  if (expected.is_binary()) return true;
  if (is_known(expected)) return passed(expected) == actual;
  for (const auto& [key, value] : expected.items()) {
    if (!actual.contains(key) || !agrees(value, actual[key])) return false;
  }
  return true;
}

// The legs that need not start, of the jobs that do, as entries for each job's `exclude`.
Json idle_entries(const pipeline::Pipeline& pipeline, const select::Decision& decision) {
  const std::vector<WorkflowPosition>& all = *origins(pipeline);
  // A job that does not ask the plan starts anyway, and may want what every leg leaves.
  pipeline::StepSet wanted;
  for (size_t i = 0; i < all.size(); ++i) {
    if (!pipeline.steps[i].work.main_only &&
        !contains(all[i].started["jobs"][all[i].job]["if"].text(), kSkipOutput))
      wanted |= pipeline.steps[i].order.upstream;
  }
  struct Legs {
    Json matrix;
    std::vector<Json> idle;
    std::vector<Json> busy;
  };
  std::map<std::string, Legs> jobs;
  for (size_t i = 0; i < all.size(); ++i) {
    const WorkflowPosition& origin = all[i];
    if (!is_running(origin) || !origin.outer_leg.is_object()) continue;
    Legs& legs = jobs[origin.job];
    legs.matrix = origin.outer_matrix;
    std::ranges::copy(
        origin.shards.empty() ? std::vector{origin.outer_leg} : origin.shards,
        std::back_inserter(decision.steps[i].run || wanted.test(i) ? legs.busy : legs.idle));
  }
  Json entries = Json::object();
  for (auto& [id, legs] : jobs) {
    for (const Json& leg : legs.busy) std::erase(legs.idle, leg);
    if (legs.busy.empty()) continue;
    if (Json found = excluding(legs.matrix, legs.idle); !found.empty())
      entries[id] = std::move(found);
  }
  return entries;
}

}  // namespace

std::optional<size_t> stand_in_among(const pipeline::Pipeline& pipeline,
                                     const std::vector<size_t>& fitting) {
  if (fitting.empty()) return std::nullopt;
  const std::vector<WorkflowPosition>& all = *origins(pipeline);
  const size_t last = fitting.back();
  const auto differs = [&](size_t other) {
    return other != last &&
           (!pipeline.steps[other].work.open_legs || !pipeline.steps[last].work.open_legs ||
            all[other].inner_file != all[last].inner_file ||
            (pipeline.steps[other].order.upstream - pipeline.steps[last].order.upstream).any());
  };
  return any(fitting, differs) ? std::nullopt : std::optional(last);
}

std::vector<size_t> mistakable_for(const pipeline::Pipeline& pipeline, size_t step) {
  const std::vector<WorkflowPosition>& all = *origins(pipeline);
  const WorkflowPosition& own = all[step];
  std::vector<size_t> fitting;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].file == own.file && all[i].inner == own.inner &&
        all[i].hook_info.file == own.hook_info.file && all[i].after_map == own.after_map &&
        (i == step ||
         (agrees(all[i].matrix, passed(own.matrix)) && agrees(all[i].inputs, passed(own.inputs)))))
      fitting.push_back(i);
  }
  return fitting;
}

std::optional<ThisJob> this_job(const pipeline::Pipeline& pipeline, bool after_map) {
  const std::vector<WorkflowPosition>* all = origins(pipeline);
  const Json matrix = passed_by_action("WHITTLE_MATRIX");
  const Json inputs = passed_by_action("WHITTLE_INPUTS");
  const auto shard_in = [&](const WorkflowPosition& origin) {
    return static_cast<size_t>(std::ranges::find(origin.shards, matrix, passed) -
                               origin.shards.begin());
  };
  std::vector<size_t> fitting;
  for (size_t i = 0; all != nullptr && i < all->size(); ++i) {
    const WorkflowPosition& origin = (*all)[i];
    if (is_running(origin) && origin.inner == environment("GITHUB_JOB") &&
        origin.hook_info.file == environment("WHITTLE_FILE") && origin.after_map == after_map &&
        (origin.shards.empty() ? agrees(origin.matrix, matrix)
                               : shard_in(origin) < origin.shards.size()) &&
        agrees(origin.inputs, inputs))
      fitting.push_back(i);
  }
  const std::optional<size_t> found = stand_in_among(pipeline, fitting);
  if (!found) return std::nullopt;
  const HookInfo& hook_info = (*all)[*found].hook_info;
  const size_t step = (*all)[*found].twin.value_or(*found);
  const bool needed = any(
      pipeline.steps, [&](const pipeline::Step& other) { return other.order.upstream.test(step); });
  const WorkflowPosition& own = (*all)[*found];
  return ThisJob{step,
                 fmt::format("{:x}", stable_hash(Json::array({matrix, inputs}).dump())),
                 hook_info.scripts,
                 hook_info.only_scripts && !needed && fitting.size() == 1,
                 own.shards.empty() ? "" : fmt::format("{}/{}", shard_in(own), own.shards.size()),
                 has(own.inner_job["needs"].as_strings("needs"), kPlanJob)};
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
  if (const Json idle = may_skip ? idle_entries(pipeline, decision) : Json(); !idle.empty())
    out += output_line("idle", OrderedJson(idle));
  for (const auto& [name, run] : flags) out += output_line(name, run);
  return out;
}

}  // namespace whittle::ci::github
