#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {

using yaml::Node;

Node agents_as_map(const Node& agents) {
  if (!agents.is_list()) return agents;
  Node map = Node::map();
  for (const std::string& rule : agents.as_strings("agents")) {
    const size_t equals = std::min(rule.find('='), rule.size());
    map = map.with(rule.substr(0, equals),
                   Node::string(rule.substr(std::min(equals + 1, rule.size()))));
  }
  return map;
}

std::vector<yaml::Entry> plugins_of(const Node& step) {
  const Node& plugins = step["plugins"];
  std::vector<yaml::Entry> all = plugins.entries();
  for (const Node& item : plugins.is_scalar() ? std::vector{plugins} : plugins.items()) {
    if (item.is_scalar()) all.push_back({item, {}});
    all.insert(all.end(), item.entries().begin(), item.entries().end());
  }
  return all;
}

std::string plugin_name(std::string_view source) {
  source = source.substr(0, source.find('#'));
  for (const std::string_view prefix :
       {"./", "https://", "ssh://", "git@", "github.com/", "github.com:", "buildkite-plugins/"}) {
    if (source.starts_with(prefix)) source.remove_prefix(prefix.size());
  }
  for (const std::string_view suffix : {"/", ".git", "-buildkite-plugin"}) {
    if (source.ends_with(suffix)) source.remove_suffix(suffix.size());
  }
  return std::string(source);
}

void add_texts(const Node& node, std::string& out) {
  out.append(node.text()).append("\n");
  for (const Node& item : node.items()) add_texts(item, out);
  for (const auto& [key, value] : node.entries()) {
    if (key.text().starts_with("./")) add_texts(key, out);  // a plugin kept in the repository
    add_texts(value, out);
  }
}

}  // namespace whittle::ci::buildkite
