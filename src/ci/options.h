#pragma once

#include "config/config.h"
#include "pipeline/pipeline.h"

namespace whittle::ci {

// Reads a `whittle:` block on top of `inherited`, a group's. Throws InputError.
pipeline::Options read_options(const yaml::Node& block, pipeline::Options inherited,
                               const config::Config& config);

}  // namespace whittle::ci
