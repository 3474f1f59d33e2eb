// Checks that the steps of each batch can share a job.
#include <fmt/core.h>

#include <algorithm>

#include "base/yaml/write.h"
#include "ci/buildkite/pipeline_builder.h"

namespace whittle::ci::buildkite {
namespace {

// Where a step stands: steps in one section have no wait or block between them.
struct Position {
  size_t section = 0;
  bool after_barrier = false;
};

void locate(const std::vector<Item>& items, size_t& sections, std::vector<Position>& positions) {
  Position here{++sections};
  for (const Item& item : items) {
    if (item.kind == Item::Kind::Barrier) here = {++sections, true};
    if (item.kind == Item::Kind::Step) positions[item.step] = here;
    locate(item.members, sections, positions);
  }
}

void check_alike(const Step& first, const Step& step) {
  const auto refuse = [&](std::string_view what) {
    step.attributes.fail(fmt::format("{} and {} share the batch {}, so their {} must be the same",
                                     first.key, step.key, step.job, what));
  };
  for (const Step* side : {&first, &step}) {
    for (const auto& [key, value] : side->attributes.entries()) {
      const std::string& name = key.text();
      if (!is_own_in_batch(name) &&
          yaml::digest(first.attributes[name]) != yaml::digest(step.attributes[name]))
        refuse(name);
    }
  }
  if (yaml::digest(first.runs_on) != yaml::digest(step.runs_on)) refuse("runs_on");
  if (yaml::digest(first.container) != yaml::digest(step.container)) refuse("container");
}

void check_member(const Step& step) {
  for (const char* key : {"matrix", "parallelism", "signature", "trigger"}) {
    if (step.attributes[key].present())
      step.attributes[key].fail(fmt::format("a step in a batch cannot have {}", key));
  }
  if (step.work.command.empty()) step.attributes.fail("a step in a batch needs a command");
  step.attributes["soft_fail"].as_bool("soft_fail in a batch", false);
}

// One job either waits by its position or names its dependencies.
void check_waits(const std::vector<Step>& steps, const pipeline::StepSet& members) {
  for (const size_t waiting : members.members()) {
    if (steps[waiting].attributes["depends_on"].present()) continue;
    for (const size_t other : members.members()) {
      if (!(steps[other].order.upstream - members).subset_of(steps[waiting].order.upstream)) {
        steps[waiting].attributes.fail(
            fmt::format("{} follows a wait, but {} of the same batch depends on a later step; give "
                        "both a depends_on",
                        steps[waiting].key, steps[other].key));
      }
    }
  }
}

void check_acyclic(const std::vector<Step>& steps,
                   const std::map<std::string, pipeline::StepSet>& batches) {
  for (const auto& [key, members] : batches) {
    pipeline::StepSet before;
    for (const size_t member : members.members()) before |= steps[member].order.upstream - members;
    for (size_t known = 0; known != before.count();) {
      known = before.count();
      for (const size_t other : before.members()) {
        before |= steps[other].order.upstream;
        if (!steps[other].options.batch.empty()) before |= batches.at(steps[other].job);
      }
    }
    if (before.intersects(members)) {
      steps[members.members().front()].attributes.fail(
          fmt::format("the batch {} would wait for itself, through a step outside it", key));
    }
  }
}

}  // namespace

bool is_own_in_batch(std::string_view attribute) {
  return has(std::initializer_list<std::string_view>{"key", "id", "identifier", "label", "name",
                                                     "command", "commands", "script", "env",
                                                     "depends_on", "timeout_in_minutes",
                                                     "soft_fail", "artifact_paths", "skip"},
             attribute);
}

void assign_jobs(Pipeline& pipeline) {
  std::vector<Step>& steps = pipeline.steps;
  std::map<std::string, pipeline::StepSet> batches;
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::string& batch = steps[i].options.batch;
    steps[i].job = batch.empty()             ? steps[i].key
                   : steps[i].target.empty() ? batch
                                             : batch + "-" + steps[i].target;
    if (!batch.empty()) batches[steps[i].job].set(i);
  }
  if (batches.empty()) return;
  std::vector<Position> positions(steps.size());
  size_t sections = 0;
  locate(pipeline.items, sections, positions);
  for (const auto& [key, members] : batches) {
    const size_t first = members.members().front();
    if (const Step* namesake = pipeline.find(key);
        namesake != nullptr && namesake->options.batch != steps[first].options.batch)
      namesake->attributes.fail(fmt::format("the key {} is also the name of a batch", key));
    for (const size_t member : members.members()) {
      Step& step = steps[member];
      check_member(step);
      check_alike(steps[first], step);
      step.waits_by_position =
          positions[member].after_barrier && !step.attributes["depends_on"].present();
      if (positions[member].section != positions[first].section)
        step.attributes.fail(
            fmt::format("a wait, block or group parts {} from {}, of the same batch", step.key,
                        steps[first].key));
    }
    if (positions[first].after_barrier) check_waits(steps, members);
  }
  check_acyclic(steps, batches);
}

}  // namespace whittle::ci::buildkite
