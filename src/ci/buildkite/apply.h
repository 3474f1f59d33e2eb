#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "base/yaml/node.h"
#include "select/decision.h"

namespace whittle::ci::buildkite {

// Another generator's pipeline, with `skip` on the steps that match a skipped one by key, or else
// by label. Whatever a step that stays may need stays too. Throws InputError.
std::string apply_to(const std::vector<yaml::Node>& documents, const select::Decision& decision,
                     Warnings& warnings);

}  // namespace whittle::ci::buildkite
