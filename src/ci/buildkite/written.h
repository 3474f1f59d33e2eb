// Reading Buildkite's steps as they are written.
#pragma once

#include "base/yaml/node.h"

namespace whittle::ci::buildkite {

// "" if it has none.
inline const std::string& own_key(const yaml::Node& step) {
  return step.first_of({"key", "id", "identifier"}).text();
}

inline std::vector<yaml::Node> dependencies_of(const yaml::Node& step) {
  const yaml::Node& value = step["depends_on"];
  if (!value.has_value()) return {};
  return value.is_list() ? value.items() : std::vector<yaml::Node>{value};
}

inline const std::string& key_in(const yaml::Node& dependency) {
  return dependency.is_map() ? dependency["step"].text() : dependency.text();
}

inline yaml::Node with_key(const yaml::Node& dependency, const std::string& key) {
  return dependency.is_map() ? dependency.with("step", yaml::Node::string(key))
                             : yaml::Node::string(key);
}

inline yaml::Node with_variable(const yaml::Node& step, std::string_view name,
                                const std::string& value) {
  const yaml::Node env = step["env"].is_map() ? step["env"] : yaml::Node::map();
  return step.with("env", env.with(name, yaml::Node::string(value)));
}

// Agents may be written as a mapping or as a list of "name=value".
yaml::Node agents_as_map(const yaml::Node& agents);

// Each plugin's source, with its settings.
std::vector<yaml::Entry> plugins_of(const yaml::Node& step);

// "docker" for every spelling of Buildkite's own plugin, and "acme/x" for another's.
std::string plugin_name(std::string_view source);

inline bool is_own_plugin(const yaml::Entry& plugin) {
  return contains(plugin.key.text(), "whittle-buildkite-plugin");
}

// Appends each text in `node` that may be a path, as a line.
void add_texts(const yaml::Node& node, std::string& out);

inline bool is_block(const yaml::Node& step) {
  return step.first_of({"block", "manual"}).present() ||
         is_one_of(step.is_map() ? step["type"].text() : step.text(), "block manual");
}

// A wait or a block.
inline bool is_barrier(const yaml::Node& step) {
  const std::string& type = step.is_map() ? step["type"].text() : step.text();
  return has(Strings{"wait", "waiter", "block", "manual"}, type) ||
         step.first_of({"wait", "waiter", "block", "manual"}).present();
}

}  // namespace whittle::ci::buildkite
