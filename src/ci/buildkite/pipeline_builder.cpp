#include "ci/buildkite/pipeline_builder.h"

#include <fmt/core.h>

#include <utility>

#include "base/budget.h"
#include "base/shell_words.h"
#include "ci/buildkite/matrix.h"
#include "ci/buildkite/not_recorded.h"
#include "ci/buildkite/startup.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

std::string command_of(const Node& attributes) {
  Strings lines;
  for (const char* key : {"command", "commands", "script"}) {
    const Node& value = attributes[key];
    for (const Node& line : value.is_list() ? value.items() : std::vector<Node>{value}) {
      if (line.is_map() || line.is_list())
        line.fail("a command must be a string; put it in quotes");
      if (line.has_value()) lines.push_back(line.text());
    }
  }
  return join(lines, "\n");
}

std::string derived_key(const Step& step) {
  std::string key = slug(step.label.empty() ? step.work.command : step.label).substr(0, 60);
  if (!key.empty()) return key;
  // A label in another script: its place in the file would change with every new step.
  return step.label.empty() ? "step" : "step-" + std::to_string(stable_hash(step.label) % 100000);
}

std::string why_dropped(const Step& step, const config::Target& target) {
  if (!target.enabled) return fmt::format("the target {} is disabled", target.name);
  for (const std::string& feature : step.options.features) {
    if (!has(target.features, feature)) return fmt::format("{} lacks {}", target.name, feature);
  }
  return "";
}

// Needs find_unseen().
void decide_wrapping(Step& step, const Node& root) {
  const Shell shell = shell_of(step.attributes, root);
  const bool on_windows = step.work.systems.contains("windows");
  // A batch is one shell script. GitHub, which `runs_on` is for, has bash on every system.
  if (shell == Shell::None || (on_windows && !step.runs_on.has_value())) step.options.batch.clear();
  // A plugin that is not understood may do anything with the command and the checkout, and no
  // recording of its step is usable. A step that asks for a map says that it has both.
  const bool unknown_plugin =
      step.work.unseen == pipeline::Work::NotRecorded::Plugin && step.options.map.empty();
  // A signature covers the command.
  step.wrappable = !step.work.command.empty() && shell == Shell::Plain && !on_windows &&
                   !unknown_plugin && has_whole_checkout(step.attributes, root) &&
                   !step.attributes["signature"].present();
}

void append(PipelineBuilder& draft, Step step, Item item, std::vector<Item>& items) {
  if (draft.pipeline.steps.size() == limits::kSteps)
    step.attributes.fail(over_limit_message("the number of steps", limits::kSteps));
  if ((draft.jobs += step.work.jobs) > limits::kJobs)
    step.attributes.fail(over_limit_message("the number of jobs", limits::kJobs));
  // Each step has its own list of the patterns that it shares with its group or target.
  size_t patterns = step.options.watch.include.size();
  if (step.paths.declared) {
    for (const PathSet& set : *step.paths.declared)
      patterns += set.include.size() + set.exclude.size();
  }
  Budget::spend(400 * (patterns + step.paths.named.size() + step.paths.also_named.size()) +
                30 * step.work.command.size());
  step.work.soft_fail = lower(step.attributes["soft_fail"].text()) == "true";
  for (const std::string key : {"if", "branches"}) {
    if (step.attributes[key].present())
      step.work.conditions.insert(key + ": " + step.attributes[key].text());
  }
  find_unseen(step, draft.pipeline.root, draft.config);
  decide_wrapping(step, draft.pipeline.root);
  item.step = draft.pipeline.steps.size();
  draft.pipeline.steps.push_back(std::move(step));
  items.push_back(std::move(item));
}

}  // namespace

bool is_skipped(const Node& attributes) {
  const Node& skip = attributes["skip"];
  return !skip.text().empty() && !contains(skip.text(), "$") &&
         !(skip.plain() && lower(skip.text()) == "false");
}

Step as_written_elsewhere(const pipeline::Step& own, const Node& attributes, const Node& root,
                          const config::Config& config) {
  Step step;
  step.key = own.key;
  step.target = own.target;
  step.options = own.options;
  step.order = own.order;
  step.attributes = attributes;
  step.work.command = command_of(attributes);
  find_unseen(step, root, config);
  decide_wrapping(step, root);
  // The decision goes by the step's own definition, and would trust a recording that misses this.
  if (step.work.unseen != pipeline::Work::NotRecorded::Nothing) step.options.record = false;
  return step;
}

void refuse_other_case(const Node& step, std::initializer_list<std::string_view> known) {
  for (const auto& [key, value] : step.entries()) {
    const std::string plain =
        replace_all(lower(trim(replace_all(key.text(), "\xC2\xA0", " "))), "-", "_");
    if (plain != key.text() && has(known, plain))
      key.fail("unknown key '" + key.text() + "'; did you mean '" + plain + "'?");
  }
}

void place_on_target(Step& step, const config::Target& target) {
  step.target = target.name;
  if (!target.backend.empty()) step.backend = target.backend;
  step.dropped = why_dropped(step, target);
  if (!step.runs_on.has_value()) step.runs_on = target.runs_on;
  if (!step.container.has_value()) step.container = target.container;
  Node& own = step.attributes;
  if (own["trigger"].present()) return;
  if (target.agents.has_value() && !own["agents"].has_value())
    own = own.with("agents", target.agents);
  if (target.env.has_value()) own = own.with("env", target.env.overlaid(own["env"]));
}

void add_step(PipelineBuilder& draft, Step step, const Item& item, std::vector<Item>& items) {
  const Node written = step.attributes;
  step.work.command = command_of(written);
  step.label = written.first_of({"label", "name"}).as_string("label");
  step.key = item.key.empty() ? derived_key(step) : item.key;
  step.disabled = step.disabled || is_skipped(written);
  if (written["runs_on"].has_value()) step.runs_on = written["runs_on"];
  if (written["container"].has_value()) step.container = written["container"];
  step.attributes =
      written.without("whittle").without("if_changed").without("runs_on").without("container");

  const std::vector<Job> jobs = expand_jobs(written);
  step.work.jobs = jobs.size();
  step.work.resizable_shards = parse_int(written["parallelism"].text()).has_value();
  if (step.work.resizable_shards) step.work.shards = jobs.size();
  if (step.options.split && contains(step.work.command, "PARALLEL_JOB_COUNT"))
    written.fail(
        "with `split`, whittle deals the tests, so each job's command must name them all; take out "
        "what goes by BUILDKITE_PARALLEL_JOB_COUNT");
  std::string script = step.work.command;
  if (written["matrix"].has_value() && jobs.size() <= 256) {
    script.clear();
    for (const Job& job : jobs) script.append(job.expand(step.work.command)).append("\n");
  }
  step.paths.named = pipeline::Mentions(script, step.folder, draft.config.dialect.workspace);
  std::string settings;
  for (const char* key : {"plugins", "env", "matrix"}) add_texts(written[key], settings);
  add_texts(draft.pipeline.root["env"], settings);
  step.paths.also_named = pipeline::Mentions(settings, step.folder, draft.config.dialect.workspace);

  if (!step.folder.empty()) {
    step.work.command = "cd " + shell_quoted(step.folder) + "\n" + step.work.command;
    std::vector<Node> lines = written.first_of({"commands", "command"}).as_scalars("commands");
    lines.insert(lines.begin(), Node::string("cd " + shell_quoted(step.folder)));
    step.attributes = step.attributes.without("command").with("commands", Node::list(lines));
  }

  if (step.options.targets.empty()) {
    append(draft, std::move(step), item, items);
    return;
  }
  for (const std::string& name : step.options.targets) {
    Step copy = step;
    place_on_target(copy, *draft.config.target(name));
    copy.key += "-" + name;
    if (!item.key.empty()) {
      copy.attributes =
          copy.attributes.without("id").without("identifier").with("key", Node::string(copy.key));
    }
    if (!copy.label.empty()) {
      copy.label += " (" + name + ")";
      copy.attributes = copy.attributes.without("name").with("label", Node::string(copy.label));
    }
    append(draft, std::move(copy), item, items);
  }
}

pipeline::Pipeline finish(PipelineBuilder draft) {
  link(draft);
  assign_jobs(draft.pipeline);
  pipeline::Pipeline neutral;
  neutral.steps.reserve(draft.pipeline.steps.size());
  for (pipeline::Step& step : draft.pipeline.steps) {
    pipeline::Paths paths = std::exchange(step.paths, {});
    neutral.steps.emplace_back(step).paths = std::move(paths);
  }
  neutral.index = draft.pipeline.index;
  neutral.dangling = std::move(draft.dangling);
  neutral.native = std::move(draft.pipeline);
  return neutral;
}

const Pipeline& native(const pipeline::Pipeline& pipeline) {
  const auto* written = std::any_cast<Pipeline>(&pipeline.native);
  if (written == nullptr) throw InputError("this output needs steps in Buildkite's format");
  return *written;
}

}  // namespace whittle::ci::buildkite
