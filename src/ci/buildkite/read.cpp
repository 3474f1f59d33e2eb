// Reads Buildkite's pipeline format.
#include <fmt/core.h>

#include <array>

#include "base/unicode.h"
#include "base/yaml/write.h"
#include "ci/buildkite/pipeline_builder.h"
#include "ci/options.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

Item::Kind kind_named(std::string_view word) {
  if (word == "wait" || word == "waiter" || word == "block" || word == "manual")
    return Item::Kind::Barrier;
  if (word == "input") return Item::Kind::Input;
  return word == "group" ? Item::Kind::Group : Item::Kind::Step;
}

// The first of these keys decides a step's type, as in the agent.
std::string_view type_key(const Node& node) {
  static constexpr std::array kKeys{"command", "commands", "script", "plugins", "wait", "waiter",
                                    "block",   "input",    "manual", "trigger", "group"};
  for (const std::string_view key : kKeys) {
    if (node[key].present()) return key;
  }
  return "";
}

void declare_paths(PipelineBuilder& draft, const Node& if_changed, Step& step) {
  if (!if_changed.has_value()) return;
  const bool split = if_changed.is_map();
  if (split) if_changed.expect_keys("if_changed", {"include", "exclude"});
  if (split && !if_changed["include"].has_value()) if_changed.fail("if_changed needs 'include'");
  const auto compile = [&](const Node& list, std::vector<PathPattern>& out) {
    for (const Node& item : list.as_scalars("if_changed")) {
      try {
        if (contains(item.text(), "$")) throw Error("it holds a variable");
        out.push_back(PathPattern::glob(item.text()));
        if (const std::string why = out.back().misread(); !why.empty()) throw Error(why);
      } catch (const UntrustedDiff&) {
        throw;
      } catch (const Error& error) {
        step.options.always = true;
        draft.warnings.push_back(
            fmt::format("{}: cannot use the pattern '{}', so its step always runs: {}",
                        item.where(), shorten(item.text(), 100), error.what()));
      }
    }
  };
  PathSet set;
  compile(split ? if_changed["include"] : if_changed, set.include);
  compile(if_changed["exclude"], set.exclude);
  if (set.include.empty()) return;
  if (!step.paths.declared) step.paths.declared.emplace();
  step.paths.declared->push_back(std::move(set));
}

// `inherited` holds what the root and the enclosing group give each step.
void read_items(PipelineBuilder& draft, const Node& list, const Step& inherited,
                const Node& defaults, std::vector<Item>& items);

void read_group(PipelineBuilder& draft, Item item, Step inherited, const Node& defaults,
                std::vector<Item>& items) {
  const Node node = item.attributes;
  if (!inherited.group.empty()) node.fail("a group cannot hold another group");
  if (node["steps"].items().empty()) node.fail("a group needs at least one step");
  inherited.group = item.key.empty() ? node.first_of({"label", "name", "group"}).text() : item.key;
  if (inherited.group.empty()) inherited.group = "group";
  inherited.options = read_options(node["whittle"], inherited.options, draft.config);
  inherited.disabled = is_skipped(node);
  inherited.definition = combine(inherited.definition, yaml::digest(node.without("steps")));
  declare_paths(draft, node["if_changed"], inherited);
  item.attributes = node.without("whittle").without("if_changed");
  read_items(draft, node["steps"], inherited, defaults, item.members);
  items.push_back(std::move(item));
}

Node with_defaults(Node step, const Node& defaults) {
  if (step["trigger"].present()) return step;
  for (const auto& [key, value] : defaults.entries()) {
    const Node& own = step[key.text()];
    step = step.with(key.text(), value.is_map()    ? value.overlaid(agents_as_map(own))
                                 : own.has_value() ? own
                                                   : value);
  }
  return step;
}

void read_items(PipelineBuilder& draft, const Node& list, const Step& inherited,
                const Node& defaults, std::vector<Item>& items) {
  if (list.has_value() && !list.is_list()) list.fail("steps must be a list");
  for (const Node& node : list.items()) {
    Item item;
    const std::string_view type = node.is_map() ? type_key(node) : node.text();
    item.kind = kind_named(node["type"].has_value() ? node["type"].text() : type);
    if (!node.is_map() && (item.kind == Item::Kind::Step || item.kind == Item::Kind::Group)) {
      node.fail("a step must be a mapping, or one of the words wait, block and input");
    }
    const bool wrapped = node.entries().size() == 1 && node[type].is_map() && type != "plugins";
    if (wrapped) item.wrapper = type;
    item.attributes = wrapped ? node[type] : node;
    refuse_other_case(item.attributes, {"whittle", "if_changed", "depends_on", "key", "command",
                                        "commands", "wait", "group", "steps"});
    item.key = item.attributes.first_of({"key", "id", "identifier"}).as_string("key");
    if (item.kind == Item::Kind::Group) {
      read_group(draft, std::move(item), inherited, defaults, items);
    } else if (item.kind == Item::Kind::Step) {
      Step step = inherited;
      step.attributes = with_defaults(item.attributes, defaults);
      step.definition = combine(step.definition, yaml::digest(step.attributes));
      step.options = read_options(item.attributes["whittle"], step.options, draft.config);
      declare_paths(draft, item.attributes["if_changed"], step);
      add_step(draft, std::move(step), item, items);
    } else {
      item.attributes = item.attributes.without("whittle").without("if_changed");
      items.push_back(std::move(item));
    }
  }
}

constexpr std::array kStepDefaults{"agents", "image", "secrets", "checkout", "priority"};

// Several documents become one upload, so a default that they do not share moves into the steps.
Node unshared_defaults(const Node& document, const std::vector<Node>& documents) {
  Node defaults = Node::map();
  Node env = Node::map();
  for (const Node& other : documents) {
    for (const std::string_view key : kStepDefaults) {
      if (document[key].has_value() && yaml::digest(document[key]) != yaml::digest(other[key])) {
        defaults =
            defaults.with(key, key == "agents" ? agents_as_map(document[key]) : document[key]);
      }
    }
    for (const auto& [name, value] : document["env"].entries()) {
      const Node& theirs = other["env"][name.text()];
      if (theirs.present() && theirs.text() == value.text()) continue;
      // Upload fills variables in from the root alone.
      const std::string text = replace_all(yaml::write(document), "$$", "");
      if (!contains(text, "$" + name.text()) && !contains(text, "${" + name.text())) {
        env = env.with(name.text(), value);
      } else if (theirs.present()) {
        name.fail(fmt::format("{} is used at upload, but {} gives it another value", name.text(),
                              theirs.where()));
      }
    }
  }
  return env.entries().empty() ? defaults : defaults.with("env", env);
}

Node merge_root(Node root, const Node& document, const Node& moved) {
  for (const auto& [key, value] : document.entries()) {
    const std::string& name = key.text();
    if (name == "env") {
      Node shared = value.expect_map("env");
      for (const yaml::Entry& entry : moved["env"].entries())
        shared = shared.without(entry.key.text());
      root = root.with(name, root[name].present() ? root[name].overlaid(shared) : shared);
    } else if (name == "notify" && root[name].is_list()) {
      std::vector<Node> all = root[name].items();
      all.insert(all.end(), value.items().begin(), value.items().end());
      root = root.with(name, Node::list(all));
    } else if (name != "steps" && !moved[name].present() && !root[name].present()) {
      root = root.with(name, value);
    }
  }
  return root;
}

}  // namespace

void read_documents(PipelineBuilder& draft, const std::vector<Node>& documents) {
  for (const Node& document : documents) {
    refuse_other_case(document, {"steps"});
    if (!document.is_list() && !document["steps"].present())
      document.fail("the pipeline has no 'steps'");
    const Node moved = unshared_defaults(document, documents);
    draft.pipeline.root = merge_root(draft.pipeline.root, document, moved);
    Node shared = Node::map().with("env", document["env"]);
    for (const char* key : kStepDefaults) shared = shared.with(key, document[key]);
    Step inherited;
    inherited.definition = yaml::digest(shared);
    read_items(draft, document.is_list() ? document : document["steps"], inherited, moved,
               draft.pipeline.items);
  }
}

}  // namespace whittle::ci::buildkite
