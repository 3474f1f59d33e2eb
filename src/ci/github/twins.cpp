#include "ci/github/twins.h"

#include <algorithm>

#include "base/files.h"
#include "base/yaml/write.h"
#include "ci/github/markers.h"
#include "ci/github/strategy.h"
#include "ci/github/triggers.h"

namespace whittle::ci::github {
namespace {

using yaml::Node;
using NotRecorded = pipeline::Work::NotRecorded;

// Those of a context's values that `text` may read.
Json values_read(const std::string& text, const std::string& context, const Json& values) {
  Json read = Json::object();
  const bool whole = any(std::array{"[", ")", " }", "}", ".*"},
                         [&](const char* next) { return contains(text, context + next); });
  if (whole || !values.is_object()) return whole ? canonical(values) : read;
  for (const auto& [name, value] : values.items()) {
    if (contains(text, context + "." + lower(name))) read[lower(name)] = canonical(value);
  }
  return read;
}

// The leg by which a pull request's workflow calls the job that main starts directly.
std::optional<size_t> called_as(const WorkflowPosition& own, const pipeline::StepSet& candidates,
                                const std::vector<WorkflowPosition>& origins) {
  for (const size_t i : candidates.members()) {
    const WorkflowPosition& other = origins[i];
    if (other.inner_file == own.file && own.inner_file == own.file && other.inner == own.inner &&
        other.after_map == own.after_map && is_known(own.matrix) && other.matrix == own.matrix)
      return i;
  }
  return std::nullopt;
}

// Each step's likeness, with those of the steps that tell it what to do and that both sides have.
std::vector<uint64_t> with_tellers(const std::vector<WorkflowPosition>& origins,
                                   const std::map<std::string, bool>& proposes) {
  std::map<uint64_t, std::set<bool>> sides;
  for (const WorkflowPosition& origin : origins)
    sides[origin.likeness].insert(proposes.at(origin.file));
  std::vector<uint64_t> all;
  for (const WorkflowPosition& origin : origins) {
    std::set<uint64_t> tellers;
    for (const size_t i : origin.told_by.members()) {
      Budget::spend(100);
      if (sides[origins[i].likeness].size() == 2) tellers.insert(origins[i].likeness);
    }
    uint64_t& likeness = all.emplace_back(origin.likeness);
    for (const uint64_t teller : tellers) likeness = combine(likeness, teller);
  }
  return all;
}

}  // namespace

bool reads_outputs_of(const Node& job, std::string_view need) {
  const std::string text = lower(yaml::write(job.without("if")));
  return any(Strings{"." + lower(need), ".*", "[", ")"},
             [&](const std::string& next) { return contains(text, "needs" + next); });
}

uint64_t likeness_of(const Node& workflow, const Node& job, const WorkflowPosition& origin,
                     const pipeline::Step& step) {
  std::vector<Node> steps;
  for (const Node& each : job["steps"].items()) {
    if (!is_own_action(each)) steps.push_back(each.without("name"));
  }
  Node work = job.with("steps", Node::list(steps));
  for (const char* key : {"name", "needs", "if", "strategy", "concurrency", "timeout-minutes"})
    work = work.without(key);
  for (const char* key : {"env", "defaults"}) {
    if (workflow[key].present()) work = work.with(std::string("workflow's ") + key, workflow[key]);
  }
  const std::string text = lower(yaml::write(work));
  const auto names = [&](const std::string& field) {
    return contains(text, "github." + field) || contains(text, "github_" + field);
  };
  const Json given{values_read(text, "matrix", origin.matrix),
                   values_read(text, "inputs", origin.inputs),
                   names("job") ? origin.inner : "",
                   names("workflow") ? origin.file : "",
                   contains(text, "strategy.") ? step.key : "",
                   origin.after_map,
                   step.options.map,
                   step.work.open_legs,
                   static_cast<int>(step.work.unseen)};
  return combine(yaml::digest(work), stable_hash(dump_json(OrderedJson(given))));
}

void pair_twins(std::vector<pipeline::Step>& steps, std::vector<WorkflowPosition>& origins) {
  std::map<std::string, bool> proposes;  // by file
  for (const WorkflowPosition& origin : origins) {
    const auto [known, is_new] = proposes.try_emplace(origin.file);
    if (is_new) known->second = runs_for_proposed_changes(origin.started);
  }
  const std::vector<uint64_t> likeness = with_tellers(origins, proposes);
  std::map<uint64_t, std::vector<size_t>> wanted;
  pipeline::StepSet single;  // of those
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!proposes[origins[i].file] || steps[i].work.main_only) continue;
    wanted[likeness[i]].push_back(i);
    single.set(i);
  }
  std::set<std::string> serving;
  for (size_t i = 0; i < origins.size(); ++i) {
    WorkflowPosition& origin = origins[i];
    const auto found = wanted.find(likeness[i]);
    if (proposes[origin.file] || !origin.hook_info.hooked || found == wanted.end()) continue;
    // Several that are alike each get one, as far as main's go round.
    origin.twin = found->second.front();
    std::rotate(found->second.begin(), found->second.begin() + 1, found->second.end());
    serving.insert(origin.file);
    single = single - pipeline::StepSet::range(*origin.twin, *origin.twin + 1);
  }
  for (WorkflowPosition& origin : origins) {
    if (proposes[origin.file] || !origin.hook_info.hooked || origin.twin) continue;
    origin.twin = called_as(origin, single, origins);
    if (!origin.twin) continue;
    serving.insert(origin.file);
    // The two are not alike, so it reads inputs that main's run does not get.
    pipeline::Step& called = steps[*origin.twin];
    if (!called.options.same_on_main && (called.work.unseen == NotRecorded::Nothing ||
                                         called.work.unseen == NotRecorded::RunTimeValue)) {
      called.work.unseen = NotRecorded::EventValue;
      called.work.unseen_name = "its inputs";
    }
  }
  const bool elsewhere = environment("GITHUB_EVENT_NAME").empty() || in_proposed_change();
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!serving.contains(origins[i].file)) continue;
    steps[i].options.record = false;
    if (elsewhere) steps[i].dropped = "its workflow does not run for pull requests";
  }
}

}  // namespace whittle::ci::github
