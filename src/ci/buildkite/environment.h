#pragma once

#include <optional>

#include "base/yaml/node.h"
#include "ci/build.h"

namespace whittle::ci::buildkite {

// None outside Buildkite.
std::optional<Build> read_environment();

// The entry of this step's plugins that installs whittle; absent if there is none.
yaml::Node own_plugin();

// True if that plugin can upload a job's recordings, which the copy that 2.0 wrote cannot.
bool plugin_uploads();

}  // namespace whittle::ci::buildkite
