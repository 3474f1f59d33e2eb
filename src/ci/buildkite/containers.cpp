#include "ci/buildkite/containers.h"

#include "ci/buildkite/written.h"

namespace whittle::ci::buildkite {
namespace {

using yaml::Node;

constexpr const char* kInContainer = "WHITTLE_CONTAINER";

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
  if (attributes["env"][kInContainer].present()) return attributes;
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
  return with_variable(attributes.with("plugins", Node::list(plugins)), kInContainer, "true");
}

}  // namespace whittle::ci::buildkite
