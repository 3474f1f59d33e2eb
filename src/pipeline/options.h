#pragma once

#include "config/config.h"
#include "pipeline/pipeline.h"

namespace whittle::pipeline {

constexpr int kHighestLevel = 9;

// Reads a `whittle:` block on top of `inherited`, a group's. Throws InputError.
Options read_options(const yaml::Node& block, Options inherited, const config::Config& config);

}  // namespace whittle::pipeline
