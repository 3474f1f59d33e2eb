#include "emit/github.h"

#include <algorithm>
#include <map>

#include "base/json.h"
#include "emit/json.h"
#include "pipeline/jobs.h"

namespace whittle::emit {
namespace {

using yaml::Node;

OrderedJson to_json(const Node& node) {
  if (node.is_scalar()) return node.text();
  OrderedJson value = node.is_list()  ? OrderedJson::array()
                      : node.is_map() ? OrderedJson::object()
                                      : OrderedJson("");
  for (const Node& item : node.items()) value.push_back(to_json(item));
  for (const auto& [key, inner] : node.entries()) value[key.text()] = to_json(inner);
  return value;
}

// The text that Buildkite's upload would leave of `$$`.
std::string unescaped(std::string_view text) { return replace_all(text, "$$", "$"); }

std::string output_name(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_word(c) && c != '-'; }, '_');
  return name;
}

void add_jobs(const pipeline::Pipeline& pipeline, const pipeline::Step& step,
              const std::optional<RecordOptions>& record, OrderedJson& list) {
  const std::vector<pipeline::Job> jobs = pipeline::jobs_of(step.attributes);
  const Node variables = pipeline.root["env"].overlaid(step.attributes["env"]);
  for (size_t shard = 0; shard < jobs.size(); ++shard) {
    const pipeline::Job& job = jobs[shard];
    OrderedJson env = OrderedJson::object();
    for (const auto& [name, value] : variables.entries())
      env[name.text()] = unescaped(job.expand(value.text()));
    if (step.attributes["parallelism"].has_value()) {
      env["BUILDKITE_PARALLEL_JOB"] = std::to_string(shard);
      env["BUILDKITE_PARALLEL_JOB_COUNT"] = std::to_string(jobs.size());
    }
    std::string label = job.expand(step.label.empty() ? step.key : step.label);
    if (step.attributes["parallelism"].has_value()) {
      label = replace_all(replace_all(label, "%N", std::to_string(shard + 1)), "%n",
                          std::to_string(shard));
    }
    std::string command = job.expand(step.command);
    if (record)
      command = recorded_command(step, command, *record,
                                 std::to_string(shard) + "/" + std::to_string(jobs.size()));
    list.push_back({{"key", step.key},
                    {"label", unescaped(label)},
                    {"command", unescaped(command)},
                    {"env", env},
                    {"shard", shard},
                    {"shards", jobs.size()},
                    {"target", step.target},
                    {"runs_on", to_json(step.runs_on)},
                    {"container", to_json(step.container)}});
  }
}

std::string line(const std::string& name, const OrderedJson& value) {
  return name + "=" + dump_json(value) + "\n";
}

// GitHub refuses an empty matrix, so a flag says whether there is one.
std::string matrix_lines(const std::string& prefix, const OrderedJson& jobs) {
  return line(prefix + "any", !jobs.empty()) + line(prefix + "matrix", {{"include", jobs}});
}

void note_losses(const pipeline::Pipeline& pipeline, const std::vector<pipeline::Item>& items,
                 Warnings& out) {
  for (const pipeline::Item& item : items) {
    note_losses(pipeline, item.members, out);
    const Node& node = item.kind == pipeline::Item::Kind::Step
                           ? pipeline.steps[item.step].attributes
                           : item.attributes;
    for (const std::string key : {"if", "branches", "block"}) {
      if (node[key].present() || node.text() == key)
        out.push_back(node.where() + ": GitHub's outputs ignore '" + key + "'");
    }
  }
}

}  // namespace

Warnings lost_on_github(const pipeline::Pipeline& pipeline) {
  Warnings warnings;
  note_losses(pipeline, pipeline.items, warnings);
  return warnings;
}

std::string github(const pipeline::Pipeline& pipeline, const select::Decision& decision,
                   const std::optional<RecordOptions>& record) {
  OrderedJson all = OrderedJson::array();
  std::map<std::string, OrderedJson> groups;
  std::map<std::string, bool> flags;  // keys that share a name run together
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    const pipeline::Step& step = pipeline.steps[i];
    const bool run = decision.steps[i].run;
    flags["run_" + output_name(step.key)] |= run;
    OrderedJson jobs = OrderedJson::array();
    if (run && !step.command.empty()) add_jobs(pipeline, step, record, jobs);
    all.insert(all.end(), jobs.begin(), jobs.end());
    if (step.group.empty()) continue;
    const std::string name = output_name(step.group) == step.group ? step.group : slug(step.group);
    OrderedJson& group = groups.try_emplace(name, OrderedJson::array()).first->second;
    group.insert(group.end(), jobs.begin(), jobs.end());
  }
  std::string out = matrix_lines("", all) + "keys=" + keys(decision);
  for (const auto& [name, jobs] : groups) out += matrix_lines(name + "_", jobs);
  for (const auto& [name, run] : flags) out += line(name, run);
  return out;
}

}  // namespace whittle::emit
