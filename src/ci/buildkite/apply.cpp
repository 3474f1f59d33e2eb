#include "ci/buildkite/apply.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/budget.h"
#include "base/files.h"
#include "base/shell_words.h"
#include "base/yaml/write.h"
#include "ci/buildkite/jobs.h"
#include "ci/buildkite/later.h"
#include "ci/buildkite/pipeline_builder.h"
#include "ci/buildkite/platform.h"
#include "ci/buildkite/write.h"

namespace whittle::ci::buildkite {
namespace {

using select::StepDecision;
using yaml::Node;

const Node& steps_of(const Node& document) {
  return document.is_list() ? document : document["steps"];
}

class Marker {
 public:
  explicit Marker(const Applying& applying)
      : applying_(applying), followed_(followed_steps(applying.pipeline, applying.decision)) {
    for (const StepDecision& step : applying.decision.steps) {
      by_key_[step.key] = &step;
      // Of several with one label, one that runs decides.
      const auto [known, inserted] = by_label_.emplace(step.label, &step);
      if (!inserted && step.run) known->second = &step;
    }
  }

  // A step that is there under its own key does not stand for others of its label.
  void claim_keys(const Node& list) {
    for (const Node& node : list.items()) {
      claim_keys(node["steps"]);
      const auto keyed = by_key_.find(own_key(node));
      if (keyed != by_key_.end() && !node["steps"].present()) by_label_.erase(keyed->second->label);
    }
  }

  // Returns the steps of the list, in groups too.
  std::vector<size_t> read(const Node& list, std::vector<size_t> waited_for,
                           const std::vector<Node>& inherited) {
    if (list.has_value() && !list.is_list()) list.fail("steps must be a list");
    std::vector<size_t> all;
    const std::vector<size_t> outer = waited_for;
    for (const Node& node : list.items()) {
      if (steps_.size() == 2 * limits::kSteps)
        node.fail(over_limit_message("the number of steps and waits", 2 * limits::kSteps));
      Budget::spend(100 * (inherited.size() + waited_for.size() + outer.size() +
                           (is_barrier(node) ? all.size() : 0)));
      std::vector<Node> needs = dependencies_of(node);
      const bool placed = !node["depends_on"].present();
      needs.insert(needs.end(), inherited.begin(), inherited.end());
      std::vector<size_t> own{steps_.size()};
      if (node["steps"].present()) {
        own = read(node["steps"], placed ? waited_for : outer, needs);
      } else {
        steps_.push_back({node, match(node), std::move(needs), placed ? waited_for : outer});
        if (is_barrier(node) && placed)
          steps_.back().waits.insert(steps_.back().waits.end(), all.begin(), all.end());
        if (is_barrier(node)) waited_for.push_back(own.front());
        steps_.back().barrier = is_barrier(node);
        steps_.back().needed = !is_barrier(node) && steps_.back().decided == nullptr;
      }
      for (const size_t step : own) named_.emplace(own_key(node), step);
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  // The decision has weighed the waits of the steps that it knows, but not of the others.
  // Where `optional` is the generator's own word, it starts such a step only if it was asked to.
  void keep_what_is_needed() {
    const bool in_their_dialect = applying_.pipeline.platform != kPlatform.name;
    std::vector<size_t> pending;
    for (size_t i = 0; i < steps_.size(); ++i) {
      Theirs& step = steps_[i];
      step.needed = step.needed || (step.decided != nullptr && step.decided->run) ||
                    (in_their_dialect && is_optional(step) && !step.held);
      if (step.needed) pending.push_back(i);
    }
    while (!pending.empty()) {
      const Theirs& step = steps_[pending.back()];
      pending.pop_back();
      std::vector<size_t> needs = step.decided == nullptr ? step.waits : std::vector<size_t>();
      for (const Node& entry : step.needs) {
        const auto [first, last] = named_.equal_range(key_in(entry));
        for (auto found = first; found != last; ++found) {
          Budget::spend(100);
          needs.push_back(found->second);
        }
      }
      for (const size_t other : needs) {
        if (!std::exchange(steps_[other].needed, true)) pending.push_back(other);
      }
    }
  }

  // A generator may put each step that its own rules do not select behind a block, as an offer. An
  // approval looks the same. But a step behind a block is never recorded, so one that has a
  // recording has run on main with nobody's answer.
  void take_offers() {
    for (Theirs& step : steps_) {
      if (step.decided == nullptr || !step.decided->run || applying_.tests.shadow ||
          step.decided->status.id == select::Status::NoRecording)
        continue;
      std::vector<Node> kept;
      const auto keep = [&](const Node& entry) {
        if (!any(kept, [&](const Node& other) { return key_in(other) == key_in(entry); }))
          kept.push_back(entry);
      };
      bool taken = false;
      for (const Node& entry : dependencies_of(step.node)) {
        const Theirs* offer = offer_named(key_in(entry));
        for (const Node& need : offer != nullptr ? offer->needs : std::vector{entry}) keep(need);
        if (offer == nullptr) continue;
        taken = true;
        std::erase_if(step.needs, [&](const Node& need) { return key_in(need) == key_in(entry); });
        step.needs.insert(step.needs.end(), offer->needs.begin(), offer->needs.end());
      }
      if (taken) step.node = step.node.with("depends_on", Node::list(kept));
    }
  }

  // Finds the steps that start only after somebody's answer.
  void find_held() {
    for (bool more = true; std::exchange(more, false);) {
      for (Theirs& step : steps_) {
        const auto names_held = [&](const Node& entry) {
          const auto [first, last] = named_.equal_range(key_in(entry));
          return std::any_of(first, last, [&](auto& found) {
            Budget::spend(20);
            return steps_[found.second].held;
          });
        };
        if (step.held) continue;
        step.held = is_block(step.node) || step.node["input"].present() ||
                    any(step.waits, [&](size_t wait) { return steps_[wait].held; }) ||
                    any(step.needs, names_held);
        more = more || step.held;
      }
    }
  }

  Node mark(const Node& list, const Node& root) {
    std::vector<Node> items;
    for (Node node : list.items()) {
      if (node["steps"].present()) {
        const size_t first = next_;
        node = node.with("steps", mark(node["steps"], root));
        const bool decided = std::any_of(steps_.begin() + static_cast<std::ptrdiff_t>(first),
                                         steps_.begin() + static_cast<std::ptrdiff_t>(next_),
                                         [](auto& step) { return step.decided != nullptr; });
        items.push_back(decided && !applying_.tests.shadow ? node.without("if_changed") : node);
        continue;
      }
      const Theirs& step = steps_[next_++];
      node = step.node;
      const bool shadow = applying_.tests.shadow;
      if (step.decided != nullptr && !shadow) node = node.without("if_changed");
      // Their generator may offer an optional step behind a block.
      const bool skip = step.decided != nullptr && !shadow && !step.needed &&
                        !node["skip"].has_value() && !(is_optional(step) && behind_block(step));
      if (!skip && step.decided != nullptr && !step.held && !is_skipped(node))
        node = awaited(applying_.wraps ? wrapped(node, *step.decided, root) : node);
      items.push_back(skip ? node.with("skip", skip_reason(*step.decided)) : node);
    }
    return Node::list(items);
  }

  bool matched_any() const {
    return any(steps_, [](const Theirs& step) { return step.decided != nullptr; });
  }

  // They name what they follow, since a block would hold them back.
  std::vector<Node> closing_steps() const {
    std::vector<Node> steps;
    for (const Node& step : applying_.closing_steps)
      steps.push_back(step.with("depends_on", Node::list(awaited_))
                          .with("allow_dependency_failure", Node::boolean(true)));
    return steps;
  }

  const Strings& builds() const { return builds_; }

 private:
  struct Theirs {
    Node node;
    const StepDecision* decided;  // null if it is to be left alone
    std::vector<Node> needs;
    std::vector<size_t> waits;
    bool needed = false;
    bool barrier = false;
    bool held = false;
  };

  static bool is_optional(const Theirs& step) {
    return step.decided != nullptr && !step.decided->run &&
           step.decided->reasons.front().code == select::Code::Optional;
  }

  // A block that asks nothing, and holds back only the steps that name it.
  const Theirs* offer_named(const std::string& key) const {
    if (named_.count(key) != 1) return nullptr;
    const Theirs& step = steps_[named_.find(key)->second];
    return is_block(step.node) && own_key(step.node) == key && step.node["depends_on"].present() &&
                   !step.node["fields"].has_value()
               ? &step
               : nullptr;
  }

  Node wrapped(const Node& node, const StepDecision& decided, const Node& root) {
    const SingleTestOptions& tests = applying_.tests;
    const size_t index = applying_.pipeline.index.at(decided.key);
    const bool maps = tests.options.decided_again && followed_.test(index);
    if (!tests.recording && !decided.chooses_tests() && !maps) return node;
    Step step = as_written_elsewhere(applying_.pipeline.steps[index], node, root, applying_.config);
    if (!step.wrappable) return node;
    if (decided.run && decided.chooses_tests()) wrap_for_tests(step, decided, tests);
    if (!decided.run) step.records_tests = step.options.tests.value_or(applying_.config.tests);
    if (std::string key = maps ? map_build(step, tests.options) : ""; !key.empty())
      builds_.push_back(std::move(key));
    return tests.recording ? recorded_step(step, step.attributes, tests.options) : step.attributes;
  }

  Node awaited(Node node) {
    if (applying_.closing_steps.empty()) return node;
    if (own_key(node).empty())
      node = node.with("key", Node::string("whittle-step-" + std::to_string(awaited_.size() + 1)));
    awaited_.push_back(Node::string(own_key(node)));
    return node;
  }

  bool behind_block(const Theirs& step) const {
    return any(step.needs, [&](const Node& entry) {
      const auto found = named_.find(key_in(entry));
      return found != named_.end() && steps_[found->second].barrier;
    });
  }

  const StepDecision* match(const Node& node) const {
    if (is_barrier(node) ||
        !node.first_of({"command", "commands", "script", "plugins", "trigger"}).present() ||
        node["command"].is_map())
      return nullptr;
    const std::string& label = node.first_of({"label", "name"}).text();
    const auto keyed = by_key_.find(own_key(node));
    const auto labelled = label.empty() ? by_label_.end() : by_label_.find(label);
    return keyed != by_key_.end()        ? keyed->second
           : labelled != by_label_.end() ? labelled->second
                                         : nullptr;
  }

  const Applying& applying_;
  pipeline::StepSet followed_;
  std::vector<Node> awaited_;
  Strings builds_;
  std::map<std::string, const StepDecision*> by_key_;
  std::map<std::string, const StepDecision*> by_label_;
  std::vector<Theirs> steps_;
  std::multimap<std::string, size_t> named_;
  size_t next_ = 0;
};

std::set<std::string> words_of(const Node& step, const Node& root) {
  std::string text;
  for (const char* key : {"command", "commands", "script", "plugins", "env"})
    add_texts(step[key], text);
  add_texts(root["env"], text);
  for (const yaml::Entry& plugin : plugins_of(step)) {
    if (plugin.key.text().starts_with("./") && !is_own_plugin(plugin))
      text += plugin.key.text() + "/hooks/*\n";
  }
  // A generator may quote the step's own command, to print it or to hand it on.
  std::set<std::string> words;
  for (Strings pending = shell_words(text).words; !pending.empty();) {
    std::string word = std::move(pending.back());
    pending.pop_back();
    const Strings inner = holds_any(word, " \n") ? shell_words(word).words : Strings();
    if (inner.size() > 1) {
      std::ranges::copy_if(inner, std::back_inserter(pending),
                           [&](auto& part) { return part.size() < word.size(); });
    } else {
      words.insert(std::move(word));
    }
  }
  return words;
}

}  // namespace

std::map<std::string, Strings> words_added_by(const std::vector<Node>& documents,
                                              const pipeline::Pipeline& pipeline) {
  const auto* written = std::any_cast<Pipeline>(&pipeline.native);
  std::multimap<std::string, size_t> by_label;
  for (size_t i = 0; i < pipeline.steps.size(); ++i) {
    if (!pipeline.steps[i].label.empty()) by_label.emplace(pipeline.steps[i].label, i);
  }
  // The job that asks for this has just run the generator, whose source shapes each of its steps.
  const std::string generator = environment("BUILDKITE_COMMAND");
  std::map<std::string, Strings> added;
  if (!generator.empty()) added[""] = {generator};
  const auto add = [&](const Node& theirs, const Node& root, size_t step) {
    const std::set<std::string> own = written != nullptr
                                          ? words_of(written->steps[step].attributes, written->root)
                                          : std::set<std::string>();
    std::ranges::set_difference(words_of(theirs, root), own,
                                std::back_inserter(added[pipeline.steps[step].key]));
  };
  const auto match = [&](const Node& theirs, const Node& root) {
    if (const auto keyed = pipeline.index.find(own_key(theirs)); keyed != pipeline.index.end())
      return add(theirs, root, keyed->second);
    const auto [first, last] = by_label.equal_range(theirs.first_of({"label", "name"}).text());
    for (auto labelled = first; labelled != last; ++labelled) add(theirs, root, labelled->second);
  };
  for (const Node& document : documents) {
    for (const Node& node : steps_of(document).items()) {
      match(node, document);
      for (const Node& member : node["steps"].items()) match(member, document);
    }
  }
  return added;
}

Node root_of(const Node& document) {
  return document.is_map() ? document.without("steps") : Node::map();
}

Applied apply_to(const std::vector<Node>& documents, const Applying& applying, Warnings& warnings) {
  Marker marker(applying);
  for (const Node& document : documents) marker.claim_keys(steps_of(document));
  for (const Node& document : documents) {
    if (!steps_of(document).present()) document.fail("the pipeline has no 'steps'");
    marker.read(steps_of(document), {}, {});
  }
  if (!marker.matched_any())
    warnings.emplace_back("no step of --apply-to matches one of the pipeline's by key or label");
  marker.take_offers();
  marker.find_held();
  marker.keep_what_is_needed();
  std::vector<Node> written;
  for (const Node& document : documents) {
    std::vector<Node> steps = marker.mark(steps_of(document), root_of(document)).items();
    for (Node& step : &document == &documents.back() ? marker.closing_steps() : std::vector<Node>())
      steps.push_back(std::move(step));
    written.push_back(
        (document.is_list() ? Node::map() : document).with("steps", Node::list(steps)));
  }
  return {std::move(written), marker.builds()};
}

}  // namespace whittle::ci::buildkite
