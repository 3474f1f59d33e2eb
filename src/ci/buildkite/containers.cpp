#include "ci/buildkite/containers.h"

#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

bool starts_container(const yaml::Entry& plugin) {
  const std::string name = plugin_name(plugin.key.text());
  return plugin.value[name == "docker" ? "image" : "run"].has_value() &&
         is_one_of(name, "docker docker-compose");
}

}  // namespace

bool runs_in_container(const Node& attributes) {
  return any(plugins_of(attributes), starts_container);
}

Node with_mounts(const Node& attributes) {
  std::vector<Node> plugins;
  for (const yaml::Entry& plugin : plugins_of(attributes)) {
    Node settings = plugin.value;
    if (starts_container(plugin)) {
      std::vector<Node> volumes = settings["volumes"].as_scalars("volumes");
      volumes.push_back(Node::string("./.whittle-recordings/job/tools:/mnt/whittle/tools:ro"));
      volumes.push_back(Node::string(std::string("./.whittle-recordings:") + kRecordingsInside));
      settings = settings.with("volumes", Node::list(volumes));
    }
    plugins.push_back(settings.present() ? Node::map().with(plugin.key.text(), settings)
                                         : plugin.key);
  }
  const Node env = attributes["env"].is_map() ? attributes["env"] : Node::map();
  return attributes.with("plugins", Node::list(plugins))
      .with("env", env.with("WHITTLE_CONTAINER", Node::string("true")));
}

}  // namespace whittle::ci::buildkite
