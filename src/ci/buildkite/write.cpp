#include "ci/buildkite/write.h"

#include <algorithm>
#include <set>

#include "base/shell_words.h"
#include "base/unicode.h"
#include "base/yaml/write.h"
#include "ci/buildkite/jobs.h"
#include "ci/buildkite/pipeline_builder.h"
#include "ci/buildkite/shell.h"
#include "ci/buildkite/uploads.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

constexpr size_t kLongestSkipReason = 70;

bool is_safe_in_key(char c) { return is_word(c) || contains("-:${}.,", {&c, 1}); }

// vLLM derives keys from labels, and may leave characters in them that Buildkite refuses.
Node valid_key(const Node& key) {
  std::string text = key.text();
  if (std::all_of(text.begin(), text.end(), is_safe_in_key) && text.size() <= 100) return key;
  std::replace_if(
      text.begin(), text.end(), [](char c) { return !is_safe_in_key(c); }, '_');
  return Node::string(text.substr(0, 90) + "-" + std::to_string(stable_hash(key.text()) % 1000000));
}

Node with_valid_keys(Node step) {
  if (step["key"].is_scalar()) step = step.with("key", valid_key(step["key"]));
  const Node dependencies = step["depends_on"];
  if (!dependencies.has_value()) return step;
  std::vector<Node> keys;
  for (const Node& key : dependencies.items()) keys.push_back(valid_key(key));
  return step.with("depends_on",
                   dependencies.is_list() ? Node::list(keys) : valid_key(dependencies));
}

class Writer {
 public:
  Writer(const Jobs& jobs, const select::Decision& decision, const WriteOptions& options)
      : pipeline_(jobs.pipeline), running_(jobs.running), decision_(decision), options_(options) {
    for (size_t i = 0; i < pipeline_.steps.size(); ++i) {
      if (pipeline_.steps[i].behind_block) blocked_.set(i);
    }
  }

  // True if it, or one of its members, ends only after somebody's answer.
  bool needs_answer(const Item& item) const {
    if (item.kind == Item::Kind::Step) {
      // A batch waits for all that any of its steps does.
      return blocked_.test(item.step) ||
             pipeline_.steps[item.step].order.upstream.intersects(blocked_);
    }
    return item.is_block() || any(item.members, [&](const Item& member) {
             return member.kind == Item::Kind::Input || needs_answer(member);
           });
  }

  // Deletes what can go without changing the order of what stays or leaving a key dangling.
  void omit_skipped() {
    std::set<const Item*> kept;
    for (size_t before = 1; before != kept.size();) {
      before = kept.size();
      keep_needed(pipeline_.items, false, kept);
    }
    kept_ = std::move(kept);
  }

  // `awaited` receives the keys of the steps, or of whole groups, that run with nobody's answer.
  // One that has no key gets one.
  Node steps(const std::vector<Item>& items, Strings* awaited = nullptr) const {
    std::vector<Node> list;
    for (const Item& item : items) {
      if (kept_ && !kept_->contains(&item)) continue;
      const bool is_step = item.kind == Item::Kind::Step;
      const bool is_group = item.kind == Item::Kind::Group;
      Node node = is_step ? step(item.step) : item.attributes;
      const bool named =
          awaited != nullptr && (is_step || is_group) && !is_skipped(node) && !needs_answer(item);
      if (is_group) node = node.with("steps", steps(item.members, named ? nullptr : awaited));
      if (named) {
        if (own_key(node).empty())
          node =
              node.with("key", Node::string("whittle-step-" + std::to_string(awaited->size() + 1)));
        awaited->push_back(own_key(node));
      }
      list.push_back(item.wrapper.empty() ? node : Node::map().with(item.wrapper, node));
    }
    return Node::list(std::move(list));
  }

 private:
  const Node& attributes(const Item& item) const {
    return item.kind == Item::Kind::Step ? pipeline_.steps[item.step].attributes : item.attributes;
  }

  void keep(const Item& item, std::set<const Item*>& kept) {
    kept.insert(&item);
    for (const Node& entry : dependencies_of(attributes(item))) referenced_.insert(key_in(entry));
  }

  // Waits and blocks that become neighbours change meaning, so each stretch between them keeps a
  // step. So does every group when there are barriers: the last group to go would reorder the
  // build.
  void keep_needed(const std::vector<Item>& items, bool keep_one, std::set<const Item*>& kept) {
    const bool barriers = any(items, [](auto& i) { return i.kind == Item::Kind::Barrier; });
    const Item* stand_in = nullptr;
    bool stretch_kept = false;
    const auto end_stretch = [&] {
      if (!stretch_kept && stand_in != nullptr && (barriers || keep_one)) keep(*stand_in, kept);
      stand_in = nullptr;
      stretch_kept = false;
    };
    for (const Item& item : items) {
      const bool is_step = item.kind == Item::Kind::Step;
      bool needed = referenced_.contains(is_step ? pipeline_.steps[item.step].key : item.key) &&
                    !item.key.empty();
      if (item.kind == Item::Kind::Group) {
        keep_needed(item.members, needed || barriers, kept);
        needed = any(item.members, [&](auto& m) { return kept.contains(&m); });
      } else {
        needed = needed || !is_step || running_.test(item.step);
      }
      if (needed) keep(item, kept);
      if (item.kind == Item::Kind::Barrier) {
        end_stretch();
      } else {
        stretch_kept = stretch_kept || needed;
        if (stand_in == nullptr && is_step) stand_in = &item;
      }
    }
    end_stretch();
  }

  Node step(size_t index) const {
    const Step& step = pipeline_.steps[index];

    Node node = pipeline_.loose_keys ? with_valid_keys(step.attributes) : step.attributes;
    const bool runs = running_.test(index);
    if (runs && options_.record) return recorded_step(step, node, *options_.record);
    if (runs || (step.disabled && node["skip"].present())) return node;
    return node.with("skip", skip_reason(decision_.steps[index]));
  }

  const Pipeline& pipeline_;
  const pipeline::StepSet& running_;
  const select::Decision& decision_;
  const WriteOptions& options_;
  pipeline::StepSet blocked_;
  std::optional<std::set<const Item*>> kept_;
  std::set<std::string> referenced_;
};

// After a failure a plain wait stops all that is behind it, and a block holds it until somebody
// releases it. Beside either, the added steps must name what they follow. A wait would also keep a
// large pipeline from being split.
std::vector<Node> with_aftermath(const Writer& writer, const std::vector<Item>& items,
                                 std::vector<Node> added, bool is_split) {
  const bool by_name = is_split || any(items, [&](const Item& item) {
                         return item.kind == Item::Kind::Barrier || writer.needs_answer(item);
                       });
  Strings awaited;
  std::vector<Node> steps = writer.steps(items, by_name ? &awaited : nullptr).items();
  if (!by_name) {
    steps.push_back(
        Node::map().with("wait", Node::null({})).with("continue_on_failure", Node::boolean(true)));
    steps.insert(steps.end(), added.begin(), added.end());
    return steps;
  }
  std::vector<Node> keys;
  for (const std::string& key : awaited) keys.push_back(Node::string(key));
  for (Node& step : added) {
    step = step.with("depends_on", Node::list(keys))
               .with("allow_dependency_failure", Node::boolean(true));
  }
  // They stand before the first block, unless that would then wait for a step behind it.
  const auto is_awaited = [&](const Node& step) { return has(awaited, own_key(step)); };
  auto place = std::find_if(steps.begin(), steps.end(), is_block);
  if (std::any_of(place, steps.end(), [&](const Node& step) {
        return is_awaited(step) || any(step["steps"].items(), is_awaited);
      }))
    place = steps.end();
  steps.insert(place, added.begin(), added.end());
  return steps;
}

}  // namespace

Node skip_reason(const select::StepDecision& step) {
  return Node::string(
      shorten("whittle: " + inert(step.reasons.front().detail), kLongestSkipReason));
}

std::vector<Node> written_steps(const Pipeline& pipeline, const select::Decision& decision,
                                const WriteOptions& options) {
  const Jobs jobs = jobs_of(pipeline, running_steps(decision), options.record);
  Writer writer(jobs, decision, options);
  std::vector<Node> steps = writer.steps(jobs.pipeline.items).items();
  // Up to five steps of our own may follow.
  const auto too_large = [&] {
    return options.job_limit > 0 && count_jobs(steps) + 5 > options.job_limit;
  };
  if (options.omit_skipped || too_large()) {
    writer.omit_skipped();
    steps = writer.steps(jobs.pipeline.items).items();
  }
  if (!options.closing_steps.empty())
    steps = with_aftermath(writer, jobs.pipeline.items, options.closing_steps, too_large());
  steps.insert(steps.end(), options.last_steps.begin(), options.last_steps.end());
  return steps;
}

std::string failing_pipeline(std::string_view error) {
  const std::string quoted = shell_quoted(inert(shorten(error, 2000)));
  const Node step = Node::map()
                        .with("label", Node::string("whittle could not generate the pipeline"))
                        .with("command", Node::string("echo whittle: " + quoted + " >&2; exit 1"));
  return yaml::write(Node::map().with("steps", Node::list({step})));
}

}  // namespace whittle::ci::buildkite
