#pragma once

#include <string>

#include "pipeline/pipeline.h"
#include "select/decision.h"

namespace whittle::emit {

// Lines for $GITHUB_OUTPUT. Every value is JSON on one line.
std::string github(const pipeline::Pipeline& pipeline, const select::Decision& decision);

}  // namespace whittle::emit
