// A step may use what any earlier one made, so whittle must know which steps come before which.
// Buildkite says that in two ways: by `depends_on`, and by a step's position after a wait or a
// block.
//
//   [build, {key: lint, whittle: {gate: true}}, wait, test, {key: docs, depends_on: []}]
//
// `test` has build and lint upstream. Only build is its producer, since a gate makes nothing. Any
// `depends_on` frees a step from its position, so `docs` has nothing upstream.
//
// Waits, blocks and the two ends of each group are nodes of the graph too, so that a wait between m
// and n steps costs m + n edges.
#include <fmt/core.h>

#include <set>

#include "base/budget.h"
#include "base/yaml/write.h"
#include "ci/buildkite/pipeline_builder.h"
#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

struct Vertex {
  Node written;
  std::string name;
  std::vector<size_t> needs{};  // by `depends_on`
  std::vector<size_t> waits{};  // by position
  bool dangling = false;
  bool blocked = false;        // it is a block, or waits for somebody's answer
  bool asks = false;           // an input, which holds only the steps that name it
  uint64_t fields = 0;         // a digest of the questions asked before it
  pipeline::StepSet direct{};  // the steps that `needs` leads to first
  pipeline::StepSet upstream{};
};

class Linker {
 public:
  explicit Linker(PipelineBuilder& draft) : draft_(draft), steps_(draft.pipeline.steps) {}

  void run() {
    for (const Step& step : steps_) vertices_.push_back({step.attributes, step.key});
    lay_out(draft_.pipeline.items, std::nullopt);
    name_keyless(draft_.pipeline.items);
    for (const auto& [vertex, attributes] : dependents_) resolve(vertex, *attributes);
    propagate();
    const uint64_t root_env = yaml::digest(draft_.pipeline.root["env"]);
    pipeline::StepSet producing;
    std::vector<uint64_t> key_hashes;
    for (size_t i = 0; i < steps_.size(); ++i) {
      key_hashes.push_back(stable_hash(steps_[i].key));
      if (!steps_[i].options.gate) producing.set(i);
    }
    for (size_t i = 0; i < steps_.size(); ++i) {
      Step& step = steps_[i];
      step.order.depends_on = vertices_[i].direct;
      step.order.upstream = vertices_[i].upstream;
      step.order.producers = step.order.upstream & producing;
      step.order.unknown_producer = vertices_[i].dangling;
      step.behind_block = vertices_[i].blocked;
      step.definition += vertices_[i].fields + root_env;
      // A step that gains or loses a producer may find other files.
      for (const size_t producer : step.order.producers.members())
        step.definition += key_hashes[producer];
      draft_.pipeline.index[step.key] = i;
    }
  }

 private:
  size_t add(const Item& item, const std::string& name) {
    Budget::spend(10'000 + 5 * steps_.size());
    vertices_.push_back({item.attributes, item.key.empty() ? name : item.key});
    if (item.attributes["fields"].present())
      vertices_.back().fields = yaml::digest(item.attributes["fields"]);
    return vertices_.size() - 1;
  }

  void claim(const std::string& key, size_t vertex) {
    const auto [other, inserted] = keys_.emplace(key, vertex);
    if (!inserted) {
      vertices_[vertex].written.fail(fmt::format("duplicate key '{}', first used at {}", key,
                                                 vertices_[other->second].written.where()));
    }
  }

  // Returns the vertex that each item ends with. `start` is the enclosing group's first vertex.
  std::vector<size_t> lay_out(std::vector<Item>& items, std::optional<size_t> start) {
    std::vector<size_t> ends;
    std::vector<size_t> since_barrier;
    std::optional<size_t> barriers;  // stands for every barrier so far
    for (Item& item : items) {
      const bool is_step = item.kind == Item::Kind::Step;
      const size_t first =
          is_step ? item.step : add(item, item.kind == Item::Kind::Group ? "a group" : "a wait");
      Node& attributes = is_step ? steps_[item.step].attributes : item.attributes;
      vertices_[first].blocked = item.is_block();
      vertices_[first].asks = item.kind == Item::Kind::Input;
      if (start) vertices_[first].needs.push_back(*start);
      // Any `depends_on`, even an empty one, frees a step from its position.
      if (attributes["depends_on"].present()) {
        dependents_.emplace_back(first, &attributes);
      } else if (item.kind == Item::Kind::Barrier) {
        vertices_[first].waits = std::exchange(since_barrier, {});
      } else if (barriers) {
        vertices_[first].waits.push_back(*barriers);
      }
      size_t last = first;
      if (item.kind == Item::Kind::Group) {
        const std::vector<size_t> members = lay_out(item.members, first);
        last = add(item, "a group");
        vertices_[last].needs = members;
      }
      if (!item.key.empty()) claim(is_step ? steps_[item.step].key : item.key, last);
      if (is_step && !item.key.empty() && steps_[item.step].key != item.key)
        copies_[item.key].push_back(item.step);
      since_barrier.push_back(last);
      ends.push_back(last);
      if (item.kind == Item::Kind::Barrier) {
        const size_t all = add(item, "a wait");
        vertices_[all].waits = {last, barriers.value_or(last)};
        barriers = all;
      }
    }
    return ends;
  }

  void name_keyless(const std::vector<Item>& items) {
    for (const Item& item : items) {
      name_keyless(item.members);
      if (item.kind != Item::Kind::Step || !item.key.empty()) continue;
      std::string& key = steps_[item.step].key;
      const std::string stem = key;
      while (keys_.contains(key) || !derived_.insert(key).second)
        key = fmt::format("{}-{}", stem, ++repeats_[stem] + 1);
    }
  }

  // A target's copy depends on the same target's copy, and any other step on every copy.
  Strings keys_for(size_t vertex, const std::string& name) const {
    const auto copies = copies_.find(name);
    if (copies == copies_.end()) return {name};
    Strings keys;
    for (const size_t copy : copies->second) {
      if (vertex < steps_.size() && steps_[copy].target == steps_[vertex].target)
        return {steps_[copy].key};
      keys.push_back(steps_[copy].key);
    }
    return keys;
  }

  void resolve(size_t vertex, Node& attributes) {
    std::vector<Node> rewritten;
    bool renamed = false;
    for (const Node& entry : dependencies_of(attributes)) {
      const Node& name = entry.is_map() ? entry["step"] : entry;
      if (!name.is_scalar()) entry.fail("depends_on takes keys, or mappings with a 'step'");
      for (const std::string& key : keys_for(vertex, name.text())) {
        renamed = renamed || key != name.text();
        rewritten.push_back(with_key(entry, key));
        if (const auto found = keys_.find(key); found != keys_.end()) {
          vertices_[vertex].needs.push_back(found->second);
          continue;
        }
        vertices_[vertex].dangling = true;
        if (!contains(key, "$")) draft_.dangling.emplace(key, name.where());
        // Upload fills in a variable, so any key that starts the same may be meant.
        const size_t variable = key.find('$');
        for (auto other = keys_.lower_bound(key.substr(0, variable));
             variable != std::string::npos && other != keys_.end() &&
             other->first.starts_with(key.substr(0, variable));
             ++other) {
          if (other->second < vertex) vertices_[vertex].needs.push_back(other->second);
        }
        draft_.warnings.push_back(fmt::format(
            "{}: depends_on names '{}', which is not in this pipeline", name.where(), key));
      }
    }
    if (renamed) attributes = attributes.with("depends_on", Node::list(rewritten));
  }

  void absorb(Vertex& vertex, size_t earlier, bool needed) {
    const Vertex& other = vertices_[earlier];
    vertex.upstream |= other.upstream;
    if (other.fields != 0 && other.fields != vertex.fields)
      vertex.fields = vertex.fields == 0 ? other.fields : combine(vertex.fields, other.fields);
    vertex.dangling = vertex.dangling || other.dangling;
    vertex.blocked = vertex.blocked || other.blocked || (needed && other.asks);
    if (earlier < steps_.size()) {
      vertex.upstream.set(earlier);
      if (needed) vertex.direct.set(earlier);
    } else if (needed) {
      vertex.direct |= other.direct;
    }
  }

  // Depth first, with a stack of its own, since a chain may be thousands of steps long.
  void propagate() {
    enum State : char { New, Open, Done };
    std::vector<State> state(vertices_.size(), New);
    std::vector<std::pair<size_t, size_t>> path;  // a vertex, and its next edge
    for (size_t root = 0; root < vertices_.size(); ++root) {
      if (state[root] == New) path.emplace_back(root, 0);
      while (!path.empty()) {
        const auto [at, edge] = path.back();
        Vertex& vertex = vertices_[at];
        const bool needed = edge < vertex.needs.size();
        state[at] = edge < vertex.needs.size() + vertex.waits.size() ? Open : Done;
        if (state[at] == Done) {
          path.pop_back();
          continue;
        }
        const size_t next = needed ? vertex.needs[edge] : vertex.waits[edge - vertex.needs.size()];
        if (state[next] == Open) fail_cycle(path, next);
        if (state[next] == New) {
          path.emplace_back(next, 0);
        } else {
          absorb(vertex, next, needed);
          ++path.back().second;
        }
      }
    }
  }

  [[noreturn]] void fail_cycle(const std::vector<std::pair<size_t, size_t>>& path,
                               size_t start) const {
    Strings names;
    for (const auto& [vertex, edge] : path) {
      const bool inside = vertex == start || !names.empty();
      if (inside && (names.empty() || names.back() != vertices_[vertex].name))
        names.push_back(vertices_[vertex].name);
    }
    vertices_[start].written.fail(
        fmt::format("dependency cycle: {} -> {}", join(names, " -> "), names.front()));
  }

  PipelineBuilder& draft_;
  std::vector<Step>& steps_;
  std::vector<Vertex> vertices_;  // the steps come first, at their own indexes
  std::map<std::string, size_t> keys_;
  std::map<std::string, std::vector<size_t>> copies_;
  std::set<std::string> derived_;
  std::map<std::string, int> repeats_;
  std::vector<std::pair<size_t, Node*>> dependents_;
};

}  // namespace

void link(PipelineBuilder& draft) { Linker(draft).run(); }

}  // namespace whittle::ci::buildkite
