#include "ci/github/workflows.h"

#include <fmt/core.h>

#include "base/path.h"
#include "base/unicode.h"
#include "base/yaml/write.h"
#include "ci/github/downloads.h"
#include "ci/github/markers.h"
#include "ci/github/shards.h"
#include "ci/github/strategy.h"
#include "ci/github/triggers.h"
#include "ci/github/twins.h"
#include "ci/options.h"

namespace whittle::ci::github {
namespace {

using pipeline::Step;
using yaml::Node;

constexpr size_t kDeepestCall = 10;
constexpr size_t kLongestLegName = 80;

// What the jobs of a workflow get from the event that starts it, or from the job that calls it.
struct Scope {
  Step step;  // to copy
  WorkflowPosition origin;
  Json context{{kOthers, unknown()}};
  InputSources sources{false};
  size_t depth = 0;
  Strings map{};
  bool for_releases = false;
};

Json inputs_of(const Node& called, const Node& with, const Json& context, InputSources& sources) {
  const InputSources outer = std::exchange(sources, InputSources(true));
  Json inputs = Json::object();
  for (const auto& [name, input] : called["on"]["workflow_call"]["inputs"].entries()) {
    const std::string& type = input["type"].text();
    const Node& given = with[name.text()].present() ? with[name.text()] : input["default"];
    References references;
    Json& value = inputs[name.text()] = evaluate(given, context, references);
    sources.set(name.text(), references, outer);
    if (value.is_null())
      value = type == "boolean" ? Json(false) : type == "number" ? Json(0) : Json("");
  }
  return inputs;
}

// Legs may differ in nothing that their names show.
Strings names_of(const std::vector<Json>& legs) {
  Strings names;
  std::map<std::string, size_t> uses;
  for (const Json& leg : legs) {
    const std::string name = shorten(leg_name(leg), kLongestLegName);
    names.push_back(++uses[name] == 1 ? name : fmt::format("{}, #{}", name, uses[name]));
  }
  return names;
}

class WorkflowReader {
 public:
  explicit WorkflowReader(ReadContext& reading) : reading_(reading) {}

  pipeline::Pipeline run(const Documents& documents) {
    // What no listed workflow uses of these is accounted for too.
    out_.own_folders = {std::string(kWorkflows), ".github/actions"};
    for (const std::string& folder : out_.own_folders) reading_.digest_folder(folder);
    for (const auto& [file, workflow] : documents) {
      if (!claims(workflow) || !workflow["on"].has_value())
        workflow.fail("a workflow needs `on` and `jobs`");
      for (const auto& [id, job] : workflow["jobs"].entries()) ++owners_[id.text()];
    }
    for (const auto& [file, workflow] : documents) {
      Scope scope{{}, {file, "", "", nullptr, nullptr}};
      scope.origin.started = workflow;
      scope.origin.inner_file = file;
      scope.step.paths = paths_of(workflow);
      read_jobs(workflow, scope);
      check_gate(workflow);
    }
    for (const auto& [key, options] : reading_.config.jobs.entries()) {
      if (!has(keys_, key.text()))
        key.fail(
            fmt::format("no workflow has a job '{}'{}", key.text(), suggest(key.text(), keys_)));
    }
    finish();
    return std::move(out_);
  }

 private:
  using Placed = std::map<std::string,
                          std::optional<pipeline::StepSet>>;  // by id; none while it is being read

  // The gate is the one required check, so a job that it does not wait for could fail unnoticed.
  void check_gate(const Node& workflow) {
    const Node& jobs = workflow["jobs"];
    const Strings gated = jobs[kGateJob]["needs"].as_strings("needs");
    for (const auto& [id, job] : jobs.entries()) {
      if (!gated.empty() && !is_own_job(id.text(), job) &&
          !is_off_in_proposed_changes(job["if"], workflow) && !has(gated, id.text()))
        reading_.warnings.push_back(
            fmt::format("{}: {} does not need the job '{}'; run `whittle init --workflow` again",
                        id.where(), kGateJob, id.text()));
    }
  }

  void check_downloads(const Node& job, const WorkflowPosition& origin) {
    const std::string& file = origin.file;
    for (const Node& step : steps_of(job)) {
      if (takes_own_artifacts(step) && !is_only_for_releases(step["if"], origin.started) &&
          crowded_.insert(file).second)
        reading_.warnings.push_back(fmt::format(
            "{}: this would download whittle's artifacts too, so {} uploads none and is not "
            "recorded; give it the pattern {}",
            step.where(), name_of(file), kOtherArtifacts));
    }
  }

  pipeline::StepSet read_jobs(const Node& workflow, const Scope& scope) {
    Placed placed;
    pipeline::StepSet all;
    for (const auto& [id, job] : workflow["jobs"].expect_map("jobs").entries())
      all |= place(id, workflow, scope, placed, 0);
    return all;
  }

  // Reads a job after those that it needs, and returns its steps.
  pipeline::StepSet place(const Node& name, const Node& workflow, const Scope& outer,
                          Placed& placed, size_t depth) {
    Strings ids;
    for (const auto& [id, job] : workflow["jobs"].entries()) ids.push_back(id.text());
    const auto id = std::find_if(ids.begin(), ids.end(),
                                 [&](auto& each) { return lower(each) == lower(name.text()); });
    Budget::spend(300 * ids.size());
    if (id == ids.end())
      name.fail(fmt::format("needs names no job '{}'{}", name.text(), suggest(name.text(), ids)));
    if (const auto [known, inserted] = placed.try_emplace(*id); !inserted) {
      if (!known->second) name.fail(fmt::format("the job '{}' needs itself, in a cycle", *id));
      return known->second.value_or(pipeline::StepSet());
    }
    if (depth > limits::kChainOfJobs)
      name.fail(over_limit_message("a chain of jobs", limits::kChainOfJobs));
    const Node& job = workflow["jobs"][*id].expect_map("a job");
    pipeline::StepSet steps;
    if (!is_own_job(*id, job)) {
      Scope scope = scope_of(*id, workflow, outer);
      for (const Node& need : job["needs"].as_scalars("needs")) {
        const pipeline::StepSet needed = place(need, workflow, outer, placed, depth + 1);
        scope.step.order.depends_on |= needed;
        if (!reads_outputs_of(job, need.text())) continue;
        scope.origin.told_by |= needed;
        for (const size_t i : needed.members()) scope.origin.told_by |= origins_[i].told_by;
      }
      steps = read_legs(workflow, job, scope);
    }
    return *(placed[*id] = steps);
  }

  Scope scope_of(const std::string& id, const Node& workflow, const Scope& outer) {
    const Node& job = workflow["jobs"][id];
    Scope scope = outer;
    Step& step = scope.step;
    scope.origin.inner = id;
    step.definition = combine(
        step.definition,
        yaml::digest(
            workflow.without("name").without("run-name").without("concurrency").with("jobs", job)));
    const std::string& condition = job["if"].text();
    const Node& started = scope.origin.started;
    scope.origin.inner_job = job;
    scope.origin.whatever_the_event &= holds_whatever_the_event(job["if"], started);
    step.work.main_only = step.work.main_only || is_off_in_proposed_changes(job["if"], started);
    scope.for_releases = scope.for_releases || is_only_for_releases(job["if"], started);
    if (!scope.for_releases) check_downloads(job, scope.origin);
    if (outer.depth > 0) {
      step.key += " / " + id;
      return scope;
    }
    const std::string_view file = name_of(scope.origin.file);
    scope.origin.job = id;
    step.job = step.key =
        owners_[id] > 1 ? fmt::format("{}/{}", file.substr(0, file.rfind('.')), id) : id;
    if (has(keys_, step.job)) job.fail(fmt::format("the job '{}' is read twice", step.job));
    keys_.push_back(step.job);
    const bool asks = contains(condition, kSkipOutput);
    if (asks && !contains(condition, unless_skipped(id)))
      job["if"].fail(
          fmt::format("this asks whittle about another job; write {}", unless_skipped(id)));
    if (!asks && !condition.empty()) step.work.conditions.insert(condition);
    // It starts even if the plan skips what it needs, and may count that as a failure.
    step.options.always = !asks && workflow["jobs"][kPlanJob].present() && job["needs"].present() &&
                          !without_success(condition);
    return scope;
  }

  pipeline::StepSet read_legs(const Node& workflow, const Node& job, const Scope& outer) {
    References references;
    const Json matrix = evaluate(own_matrix(job), outer.context, references);
    const auto fixed = legs_of(matrix);
    std::vector<Json> legs = fixed.value_or(std::vector<Json>(1, unknown()));
    std::vector<std::vector<Json>> shards;
    if (reading_.config.jobs[outer.step.job]["split"].as_bool("split", false)) {
      shards = shards_by_step(job, fixed);
      legs.clear();
      for (const std::vector<Json>& alike : shards)
        legs.emplace_back(alike.front()).erase(kShardKey);
    }
    const Strings names = names_of(legs);
    pipeline::StepSet steps;
    for (size_t i = 0; i < legs.size(); ++i) {
      Budget::spend(100'000 + 10 * out_.steps.size());
      Scope scope = outer;
      scope.context["matrix"] = scope.origin.matrix = legs[i];
      if (outer.depth == 0) {
        scope.origin.outer_matrix = matrix;
        scope.origin.outer_leg = legs[i];
      }
      if (!shards.empty()) {
        scope.context["matrix"] = shards[i].front();
        scope.origin.shards = shards[i];
        scope.step.work.jobs = scope.step.work.shards = shards[i].size();
      }
      scope.step.work.open_legs = scope.step.work.open_legs || !fixed;
      if (legs.size() > 1) scope.step.key += " (" + names[i] + ")";
      steps |= job["uses"].present() ? read_call(job, scope) : read_parts(workflow, job, scope);
    }
    return steps;
  }

  pipeline::StepSet read_call(const Node& job, Scope scope) {
    const std::string uses = uses_of(job);
    const bool local = uses.starts_with("./");
    const Node called = local ? reading_.parse_file(clamped_path(uses)) : Node();
    if (local && !called.present()) job["uses"].fail("there is no workflow " + uses);
    if (scope.depth == kDeepestCall) job["uses"].fail("workflows call each other without end");
    if (!called["jobs"].entries().empty()) {
      const Json inputs = inputs_of(called, job["with"], scope.context, scope.sources);
      scope.origin.inner_file = clamped_path(uses);
      scope.context = {{"inputs", scope.origin.inputs = inputs}, {kOthers, unknown()}};
      scope.step.definition = combine(scope.step.definition, yaml::digest(called));
      ++scope.depth;
      return read_jobs(called, scope);
    }
    scope.step.work.unseen = pipeline::Work::NotRecorded::Plugin;
    scope.step.work.unseen_name = uses;
    return add_step({}, {}, scope);
  }

  // What a job does before its map and what it does after have a recording each.
  pipeline::StepSet read_parts(const Node& workflow, const Node& job, Scope scope) {
    const std::vector<Node> steps = steps_of(job);
    const auto mapping = std::find_if(steps.begin(), steps.end(), is_mapping);
    if (mapping == steps.end() || !any(steps, is_hook)) return add_step(workflow, job, scope);
    const Node& folders = (*mapping)["with"]["build-dir"];
    if (!folders.has_value()) mapping->fail("the command map needs a build-dir");
    if (!std::any_of(steps.begin(), mapping, is_hook) || (*mapping)["if"].present() ||
        std::any_of(mapping + 1, steps.end(), is_mapping))
      mapping->fail("a job can map once, with no condition, after its step with `command: job`");
    Scope build = scope;
    build.map = {folders.text()};
    build.step.target = scope.step.key;
    if (std::none_of(mapping, steps.end(), [](const Node& step) {
          return step["run"].present() ||
                 (action_of(step).starts_with("./") && !is_own_action(step));
        }))
      return add_step(workflow, job, build);
    build.step.key += " / build";
    pipeline::StepSet both =
        add_step(workflow, job.with("steps", Node::list({steps.begin(), mapping})), build);
    // An action that sets the job up does so for both parts.
    std::vector<Node> rest;
    std::copy_if(steps.begin(), mapping, std::back_inserter(rest), [](const Node& step) {
      return step["uses"].present() && (is_own_action(step) || !action_of(step).starts_with("./"));
    });
    // It stays with the first recorder, and may serve the rest too.
    if (std::any_of(steps.begin(), mapping,
                    [](auto& step) { return step["background"].present(); })) {
      scope.step.work.unseen = pipeline::Work::NotRecorded::Steps;
      scope.step.work.unseen_name = "a step that is in the background when the job maps its build";
    }
    rest.insert(rest.end(), mapping + 1, steps.end());
    scope.step.target = build.step.target;
    scope.step.order.depends_on |= both;
    scope.step.key += " / rest";
    scope.origin.after_map = true;
    return both |= add_step(workflow, job.with("steps", Node::list(rest)), scope);
  }

  pipeline::StepSet add_step(const Node& workflow, const Node& job, Scope scope) {
    if (out_.steps.size() == limits::kSteps)
      job.fail(over_limit_message("the number of legs", limits::kSteps));
    Step& step = scope.step;
    References ignored;
    const Json name = evaluate(job["name"], scope.context, ignored);
    if (name.is_string()) step.label = as_text(name);
    const Node& options = reading_.config.jobs[step.job];
    options.expect_keys("a job's options", {"watch", "always", "gate", "record", "tests", "split",
                                            "image", "same_on_main"});
    const bool same_on_main = options["same_on_main"].as_bool("same_on_main", false);
    scope.origin.hook_info = read_job_steps(
        {scope.origin.started, workflow, job, scope.context, scope.sources, same_on_main}, reading_,
        step);
    scope.origin.hook_info.reports_coverage &= !options["tests"].as_bool("tests", false);
    step.options = read_options(options, step.options, reading_.config);
    step.options.map = scope.map;
    step.definition = combine(step.definition, yaml::digest(options));
    scope.origin.likeness = likeness_of(workflow, job, scope.origin, step);
    out_.steps.push_back(std::move(step));
    origins_.push_back(std::move(scope.origin));
    return pipeline::StepSet::range(out_.steps.size() - 1, out_.steps.size());
  }

  // A step stands after all that it depends on.
  void finish() {
    std::map<std::string, size_t> legs;
    for (const Step& step : out_.steps) ++legs[step.job];
    pipeline::StepSet producing;
    for (size_t i = 0; i < out_.steps.size(); ++i) {
      Step& step = out_.steps[i];
      step.is_leg = legs[step.job] > 1;
      if (!step.is_leg) step.key = step.job;
      pipeline::Order& order = step.order;
      order.upstream = order.depends_on;
      for (const size_t need : order.depends_on.members()) {
        Budget::spend(100 + i / 8);
        order.upstream |= out_.steps[need].order.upstream;
      }
      order.producers = order.upstream & producing;
      std::set<std::string> targets;
      for (const size_t producer : order.producers.members()) {
        step.definition += stable_hash(out_.steps[producer].key);
        if (!out_.steps[producer].options.map.empty()) targets.insert(out_.steps[producer].target);
      }
      // Of several builds, nothing says which one it runs.
      if (step.target.empty() && targets.size() == 1) step.target = *targets.begin();
      if (!step.options.gate) producing.set(i);
      out_.index[step.key] = i;
      origins_[i].may_upload = !crowded_.contains(origins_[i].file);
      step.options.record &= origins_[i].may_upload;
    }
    tie_coverage();
    pair_twins(out_.steps, origins_);
    out_.native = std::move(origins_);
  }

  // The service adds up the jobs' reports, so that one which is missing reads as lost coverage.
  void tie_coverage() {
    pipeline::StepSet reporting;
    for (size_t i = 0; i < origins_.size(); ++i) {
      if (origins_[i].hook_info.reports_coverage && !out_.steps[i].work.main_only) reporting.set(i);
    }
    for (const size_t i : reporting.members())
      out_.steps[i].order.depends_on |= reporting - pipeline::StepSet::range(i, i + 1);
  }

  ReadContext& reading_;
  pipeline::Pipeline out_;
  std::vector<WorkflowPosition> origins_;
  std::map<std::string, size_t> owners_;  // how many workflows have each id
  std::set<std::string> crowded_;         // the workflows that have no room for whittle's artifacts
  Strings keys_;                          // of the jobs
};

}  // namespace

const std::vector<WorkflowPosition>* origins(const pipeline::Pipeline& pipeline) {
  return std::any_cast<std::vector<WorkflowPosition>>(&pipeline.native);
}

bool claims(const Node& document) {
  return !document["steps"].present() &&
         (any(document["jobs"].entries(),
              [](auto& job) { return job.value["runs-on"].present(); }) ||
          (document["jobs"].present() && document["on"].present()));
}

pipeline::Pipeline read_workflows(const Documents& documents, ReadContext& reading) {
  return WorkflowReader(reading).run(documents);
}

}  // namespace whittle::ci::github
