#include "ci/buildkite/later.h"

#include <set>

#include "base/budget.h"
#include "ci/buildkite/shell.h"
#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

class PipelineSplitter {
 public:
  PipelineSplitter(const Strings& builds, const std::vector<Node>& steps)
      : builds_(builds.begin(), builds.end()), steps_(steps) {}

  std::optional<Parts> run() {
    // Whether an uploaded step obeys a wait of an earlier upload is not documented, so the first
    // wait after a build is held back too, with all that is behind it.
    bool built = false;
    for (; cut_ < steps_.size() && !(built && is_barrier(steps_[cut_])); ++cut_)
      built = built || holds_build(steps_[cut_]);
    for (size_t known = 0; known != held_keys_.size() + builds_.size();) {
      known = held_keys_.size() + builds_.size();
      parts_ = {};
      for (size_t i = 0; i < steps_.size(); ++i) place(steps_[i], i >= cut_);
    }
    for (const std::string& key : builds_) {
      if (!held_keys_.contains(key)) parts_.builds.push_back(key);
    }
    if (refused_ || parts_.later.empty() || parts_.builds.empty()) return std::nullopt;
    return parts_;
  }

 private:
  bool holds_build(const Node& step) const {
    return builds_.contains(own_key(step)) ||
           any(step["steps"].items(), [&](const Node& member) { return holds_build(member); });
  }

  bool follows(const Node& step) {
    Budget::spend(200);
    return any(dependencies_of(step), [&](const Node& entry) {
      refused_ = refused_ || parted_groups_.contains(key_in(entry));
      return builds_.contains(key_in(entry)) || held_keys_.contains(key_in(entry));
    });
  }

  void hold(const Node& step) {
    if (!own_key(step).empty()) held_keys_.insert(own_key(step));
    for (const Node& member : step["steps"].items()) hold(member);
  }

  void place(const Node& step, bool behind_cut) {
    // In the wrapped form, which older agents take for an unknown step.
    refused_ = refused_ || (step.entries().size() == 1 && step.entries().front().value.is_map());
    if (follows(step) || behind_cut) {
      // An earlier wait would not hold it any longer, nor would it hold the steps behind it.
      refused_ = refused_ || (!behind_cut && is_barrier(step) && orders_others(step));
      hold(step);
      return parts_.later.push_back(step);
    }
    Parts members;
    for (const Node& member : step["steps"].items())
      (follows(member) ? members.later : members.first).push_back(member);
    if (members.later.empty()) {
      if (holds_build(step) && !own_key(step).empty()) builds_.insert(own_key(step));
      return parts_.first.push_back(step);
    }
    if (members.first.empty()) {
      hold(step);
      return parts_.later.push_back(step);
    }
    refused_ = refused_ || any(step["steps"].items(), is_barrier);
    for (const Node& member : members.later) hold(member);
    if (!own_key(step).empty() && parted_groups_.insert(own_key(step)).second)
      held_keys_.insert(own_key(step));
    parts_.first.push_back(step.with("steps", Node::list(members.first)));
    parts_.later.push_back(step.without("key")
                               .without("id")
                               .without("identifier")
                               .with("steps", Node::list(members.later)));
  }

  // True if a step that names no dependency stands after it.
  bool orders_others(const Node& barrier) const {
    const auto at = std::find_if(steps_.begin(), steps_.end(),
                                 [&](const Node& step) { return &step == &barrier; });
    return std::any_of(at + 1, steps_.end(),
                       [](const Node& step) { return !step["depends_on"].present(); });
  }

  std::set<std::string> builds_;  // and the groups that hold one
  const std::vector<Node>& steps_;
  size_t cut_ = 0;
  std::set<std::string> held_keys_;
  std::set<std::string> parted_groups_;
  bool refused_ = false;
  Parts parts_;
};

}  // namespace

pipeline::StepSet followed_steps(const pipeline::Pipeline& pipeline,
                                 const select::Decision& decision) {
  pipeline::StepSet followed;
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    if (decision.steps[i].run && decision.steps[i].status.usable())
      followed |= pipeline.steps[i].order.producers;
  }
  return followed;
}

std::string map_build(Step& step, const RecordOptions& options) {
  if (step.options.map.empty() || !is_recorded(step) || !step.options.batch.empty()) return "";
  if (own_key(step.attributes).empty())
    step.attributes = step.attributes.with("key", Node::string("whittle-" + slug(step.key)));
  if (options.for_later_pushes) return own_key(step.attributes);  // its recording maps it
  step.options.record = false;
  step.attributes = recorded_step(step, step.attributes, options);
  return own_key(step.attributes);
}

std::optional<Parts> part_after(const Strings& builds, const std::vector<Node>& steps) {
  return PipelineSplitter(builds, steps).run();
}

Node deciding_step(const Strings& builds, const Strings& flags, const Node& plugin) {
  std::string command = "whittle-buildkite again";
  for (const std::string& flag : flags) command += " " + shell_word(flag);
  std::vector<Node> needs;
  for (const std::string& key : builds) needs.push_back(Node::string(key));
  // What was held back may be meant to run after a failure.
  return with_plugin(Node::map()
                         .with("label", Node::string("Compare the builds"))
                         .with("key", Node::string("whittle-again"))
                         .with("command", Node::string(command))
                         .with("depends_on", Node::list(needs))
                         .with("allow_dependency_failure", Node::boolean(true)),
                     plugin);
}

}  // namespace whittle::ci::buildkite
