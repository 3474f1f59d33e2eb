// whittle's artifacts lie among a run's own, where a job that takes them all would get them too.
#pragma once

#include "base/yaml/node.h"

namespace whittle::ci::github {

// The `pattern` that takes all the others.
constexpr std::string_view kOtherArtifacts = "\"!whittle-*\"";

// True for an action that has a `pattern`, and is given neither that nor a name to narrow it.
bool takes_every_artifact(const yaml::Node& step);
bool takes_own_artifacts(const yaml::Node& step);

}  // namespace whittle::ci::github
