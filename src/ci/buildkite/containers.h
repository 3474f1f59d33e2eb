// Steps whose command the docker or docker-compose plugin runs in a container.
#pragma once

#include "base/yaml/node.h"

namespace whittle::ci::buildkite {

// Where the container has whittle, the job's recordings, and what the plugin's hook left for it.
constexpr const char* kToolsInside = "/mnt/whittle/tools/bin/";
constexpr const char* kRecordingsInside = "/mnt/whittle/recordings";
constexpr const char* kJobInside = "/mnt/whittle/recordings/job";

bool runs_in_container(const yaml::Node& attributes);

// With those mounts, and the variable that makes the hook prepare them.
yaml::Node with_mounts(const yaml::Node& attributes);

}  // namespace whittle::ci::buildkite
