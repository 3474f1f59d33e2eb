#include "ci/buildkite/picker.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/yaml/write.h"
#include "ci/buildkite/shell.h"
#include "ci/buildkite/startup.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

// The picker stands last, behind every block but those inside groups, which it must not bypass.
void add_pickable(const Pipeline& pipeline, const std::vector<Item>& items, bool in_group,
                  pipeline::StepSet& out) {
  for (const Item& item : items) {
    if (in_group && item.kind == Item::Kind::Barrier) return;
    add_pickable(pipeline, item.members, true, out);
    if (item.kind != Item::Kind::Step) continue;
    const Step& step = pipeline.steps[item.step];
    if (!step.disabled && step.dropped.empty() && inert(step.key) == step.key) out.set(item.step);
  }
}

pipeline::StepSet pickable(const Pipeline& pipeline) {
  pipeline::StepSet steps;
  add_pickable(pipeline, pipeline.items, false, steps);
  return steps;
}

// The first upload has used every key.
std::string second_key(const std::string& key) {
  return slug(key).substr(0, 80) + "-picked-" + std::to_string(stable_hash(key) % 1000);
}

std::vector<Node> picked_items(const Jobs& jobs, const std::set<std::string>& idle,
                               const std::vector<Item>& items) {
  std::vector<Node> list;
  for (const Item& item : items) {
    if (const std::vector<Node> members = picked_items(jobs, idle, item.members);
        !members.empty()) {
      list.push_back(item.attributes.without("key")
                         .without("id")
                         .without("identifier")
                         .with("steps", Node::list(members)));
    }
    if (item.kind != Item::Kind::Step || !jobs.running.test(item.step)) continue;
    const Step& step = jobs.pipeline.steps[item.step];
    std::vector<Node> needs = dependencies_of(step.attributes);
    std::erase_if(needs, [&](const Node& entry) { return idle.contains(key_in(entry)); });
    for (const size_t other : (step.order.upstream & jobs.running).members())
      needs.push_back(Node::string(second_key(jobs.pipeline.steps[other].key)));
    Node node = step.attributes.without("id")
                    .without("identifier")
                    .with("key", Node::string(second_key(step.key)));
    if (!needs.empty() || node["depends_on"].present())
      node = node.with("depends_on", Node::list(needs));
    list.push_back(item.wrapper.empty() ? node : Node::map().with(item.wrapper, node));
  }
  return list;
}

}  // namespace

std::vector<Node> picker_steps(const Pipeline& pipeline, const pipeline::StepSet& running,
                               const Strings& flags, const Node& plugin) {
  std::vector<Node> options;
  for (const size_t index : (pickable(pipeline) - running).members()) {
    const Step& step = pipeline.steps[index];
    options.push_back(
        Node::map()
            .with("label", Node::string(inert(step.label.empty() ? step.key : step.label)))
            .with("value", Node::string(step.key)));
  }
  if (options.empty()) return {};
  const Node field = Node::map()
                         .with("select", Node::string("Steps"))
                         .with("key", Node::string("whittle-pick"))
                         .with("multiple", Node::boolean(true))
                         .with("required", Node::boolean(false))
                         .with("options", Node::list(options));
  std::string generate = "whittle generate --pick \"$$picked\"";
  for (const std::string& flag : flags) generate += " " + shell_word(flag);
  const Node upload =
      Node::map()
          .with("label", Node::string("Upload the picked steps"))
          .with("depends_on", Node::string("whittle-picker"))
          .with("command",
                Node::string("picked=$(buildkite-agent meta-data get whittle-pick --default '')\n"
                             "[ -n \"$$picked\" ] || exit 0\nsteps=$(" +
                             generate +
                             ")\nprintf '%s\\n' \"$$steps\" | buildkite-agent pipeline upload"));
  return {Node::map()
              .with("input", Node::string("Run skipped steps"))
              .with("key", Node::string("whittle-picker"))
              .with("fields", Node::list({field})),
          like_this_job(with_plugin(upload, plugin), pipeline.root)};
}

std::string picked_pipeline(const Pipeline& pipeline, const pipeline::StepSet& running,
                            const Strings& keys) {
  const pipeline::StepSet allowed = pickable(pipeline);
  pipeline::StepSet picked;
  for (const std::string& key : keys) {
    const auto found = pipeline.index.find(key);
    if (found == pipeline.index.end() || !allowed.test(found->second)) {
      Strings known;
      for (const size_t index : allowed.members()) known.push_back(pipeline.steps[index].key);
      throw InputError("cannot pick the step '" + key + "'" + suggest(key, known));
    }
    picked.set(found->second);
  }
  for (size_t known = 0; known != picked.count();) {
    known = picked.count();
    for (const size_t index : picked.members()) {
      const Step& step = pipeline.steps[index];
      for (const size_t other : (step.order.upstream & allowed).members()) {
        const Step& needed = pipeline.steps[other];
        const bool wanted = step.order.depends_on.test(other) ||
                            (step.order.producers.test(other) && !needed.options.optional);
        // What a batch built is gone with its job.
        if (needed.job == step.job || (wanted && !running.test(other))) picked.set(other);
      }
    }
  }
  // The first upload may have left these out.
  std::set<std::string> idle;
  for (const Step& step : pipeline.steps) idle.insert(step.job);
  for (const size_t index : running.members()) idle.erase(pipeline.steps[index].job);
  const Jobs jobs = jobs_of(pipeline, picked, std::nullopt);
  return yaml::write(pipeline.root.without("notify").with(
      "steps", Node::list(picked_items(jobs, idle, jobs.pipeline.items))));
}

}  // namespace whittle::ci::buildkite
