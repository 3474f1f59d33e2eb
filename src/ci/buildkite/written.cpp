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

void add_texts(const Node& node, std::string& out) {
  out.append(node.text()).append("\n");
  for (const Node& item : node.items()) add_texts(item, out);
  for (const auto& [key, value] : node.entries()) {
    if (key.text().starts_with("./")) add_texts(key, out);  // a plugin kept in the repository
    add_texts(value, out);
  }
}

}  // namespace whittle::ci::buildkite
