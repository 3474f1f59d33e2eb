#include "ci/github/outputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/budget.h"
#include "base/json.h"
#include "ci/buildkite/jobs.h"
#include "ci/buildkite/matrix.h"
#include "ci/github/attributes.h"

namespace whittle::ci::github {
namespace {

using buildkite::Jobs;
using buildkite::RecordOptions;
using yaml::Node;

constexpr size_t kMostJobs = 256;  // of one matrix
constexpr int64_t kDefaultMinutes = 360;
constexpr size_t kLargestOutputs = 500000;

OrderedJson to_json(const Node& node) {
  Budget::spend(3000 + 100 * node.text().size() +
                4 * node.entries().size() * node.entries().size());
  if (node.is_scalar()) return node.text();
  OrderedJson value = node.is_list()  ? OrderedJson::array()
                      : node.is_map() ? OrderedJson::object()
                                      : OrderedJson("");
  for (const Node& item : node.items()) value.push_back(to_json(item));
  for (const auto& [key, inner] : node.entries()) value[key.text()] = to_json(inner);
  return value;
}

// Each job's stage, from 1: later than all that it waits for, and where there is room.
class Stages {
 public:
  explicit Stages(const Jobs& jobs) : jobs_(jobs), stages_(jobs.pipeline.steps.size()) {
    for (const size_t index : jobs.running.members()) {
      if (!jobs.pipeline.steps[index].work.command.empty()) in_matrix_.set(index);
    }
  }

  const std::vector<size_t>& of(size_t index) {
    if (!stages_[index].empty()) return stages_[index];
    const buildkite::Step& step = jobs_.pipeline.steps[index];
    size_t stage = 1;
    const pipeline::StepSet earlier = step.order.upstream & in_matrix_;
    for (const size_t other : earlier.members()) stage = std::max(stage, of(other).back() + 1);
    for (size_t job = 0; job < step.work.jobs; ++job) {
      while (sizes_[stage] == kMostJobs) ++stage;
      ++sizes_[stage];
      stages_[index].push_back(stage);
    }
    return stages_[index];
  }

 private:
  const Jobs& jobs_;
  pipeline::StepSet in_matrix_;
  std::vector<std::vector<size_t>> stages_;
  std::map<size_t, size_t> sizes_;
};

void add_jobs(const Jobs& all, size_t index, const std::vector<size_t>& stages,
              const std::optional<RecordOptions>& record, OrderedJson& list) {
  const buildkite::Pipeline& pipeline = all.pipeline;
  const buildkite::Step& step = pipeline.steps[index];
  const int64_t minutes = parse_int(step.attributes["timeout_in_minutes"].text()).value_or(0);
  const std::vector<buildkite::Job> jobs = buildkite::expand_jobs(step.attributes);
  const Node variables = pipeline.root["env"].overlaid(step.attributes["env"]);
  for (size_t shard = 0; shard < jobs.size(); ++shard) {
    const buildkite::Job& job = jobs[shard];
    Budget::spend(60'000 + 200 * step.key.size() +
                  variables.entries().size() * (3000 + 4 * variables.entries().size()));
    OrderedJson env = object_for(variables.entries().size() + 2);
    std::string exports;
    const auto set = [&](const std::string& name, const std::string& value) {
      env[name] = unescaped(value);
      exports += export_line(name, value);
    };
    for (const auto& [name, value] : variables.entries())
      set(name.text(), job.expand(value.text()));
    if (step.attributes["parallelism"].has_value()) {
      set("BUILDKITE_PARALLEL_JOB", std::to_string(shard));
      set("BUILDKITE_PARALLEL_JOB_COUNT", std::to_string(jobs.size()));
    }
    std::string label = job.expand(step.label.empty() ? step.key : step.label);
    if (step.attributes["parallelism"].has_value()) {
      label = replace_all(replace_all(label, "%N", std::to_string(shard + 1)), "%n",
                          std::to_string(shard));
    }
    std::string command = job.expand(step.work.command);
    if (record)
      command =
          recorded_command(step, command, *record,
                           {.shard = std::to_string(shard) + "/" + std::to_string(jobs.size())});
    const Node& soft_fail = job.soft_fail.present() ? job.soft_fail : step.attributes["soft_fail"];
    list.push_back(
        {{"key", step.key},
         {"name", jobs.size() == 1 ? step.key
                                   : fmt::format("{} ({}/{})", step.key, shard + 1, jobs.size())},
         {"steps", all.members[index]},
         {"stage", stages.at(shard)},
         {"timeout_minutes", minutes > 0 ? minutes : kDefaultMinutes},
         {"soft_fail", forgives_all(soft_fail)},
         {"label", unescaped(label)},
         {"command", forgiving(unescaped(command), step.attributes["retry"], soft_fail)},
         {"env", env},
         {"exports", exports},
         {"shard", shard},
         {"shards", jobs.size()},
         {"target", step.target},
         {"runs_on", to_json(step.runs_on)},
         {"container", to_json(step.container)}});
    if (step.records_tests || step.leaves_tests_out || (record && record->for_later_pushes))
      list.back()["tests"] = true;
  }
}

// GitHub refuses an empty matrix, so a flag says whether there is one.
std::string matrix_lines(const std::string& prefix, const OrderedJson& jobs) {
  return output_line(prefix + "any", !jobs.empty()) +
         output_line(prefix + "matrix", {{"include", jobs}});
}

}  // namespace

std::string output_name(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return !is_word(c) && c != '-'; }, '_');
  return name;
}

std::string output_line(const std::string& name, const OrderedJson& value) {
  return name + "=" + dump_json(value) + "\n";
}

std::string outputs(const buildkite::Pipeline& pipeline, const select::Decision& decision,
                    const std::optional<RecordOptions>& record, Warnings& warnings) {
  note_losses(pipeline, warnings);
  const Jobs jobs = jobs_of(pipeline, buildkite::running_steps(decision), record);
  Stages stages(jobs);
  OrderedJson all = OrderedJson::array();
  OrderedJson running = OrderedJson::array();
  OrderedJson skipped = OrderedJson::array();
  OrderedJson commandless = OrderedJson::array();
  std::map<std::string, OrderedJson> groups;
  std::map<std::string, bool> flags;  // keys that share a name run together
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    const buildkite::Step& step = pipeline.steps[i];
    const bool run = decision.steps[i].run;
    for (const std::string* key : {&step.key, &step.job}) flags["run_" + output_name(*key)] |= run;
    if (!step.target.empty() && step.key.ends_with("-" + step.target))
      flags["run_" + output_name(step.key.substr(0, step.key.size() - step.target.size() - 1))] |=
          run;
    (run ? running : skipped).push_back(step.key);
    if (run && step.work.command.empty()) commandless.push_back(step.key);
    OrderedJson own = OrderedJson::array();
    if (jobs.running.test(i) && !step.work.command.empty())
      add_jobs(jobs, i, stages.of(i), record, own);
    all.insert(all.end(), own.begin(), own.end());
    if (step.group.empty()) continue;
    const std::string name = output_name(step.group) == step.group ? step.group : slug(step.group);
    OrderedJson& group = groups.try_emplace(name, OrderedJson::array()).first->second;
    group.insert(group.end(), own.begin(), own.end());
  }
  size_t last = 0;
  for (const OrderedJson& job : all) last = std::max(last, job["stage"].get<size_t>());
  std::string out = matrix_lines("", all) + output_line("keys", running) +
                    output_line("skipped", skipped) + output_line("commandless", commandless) +
                    output_line("stages", last);
  for (const auto& [name, members] : groups) out += matrix_lines(name + "_", members);
  for (const auto& [name, run] : flags) out += output_line(name, run);
  if (all.size() > kMostJobs)
    warnings.push_back(
        fmt::format("the matrix has {} jobs, and GitHub takes {}; run it by `stage` or by group",
                    all.size(), kMostJobs));
  if (dump_json(all).size() > kLargestOutputs)
    warnings.emplace_back(
        "the matrix is too large for a job's outputs; move long commands into scripts");
  return out;
}

}  // namespace whittle::ci::github
