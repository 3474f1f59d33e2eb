#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/yaml/node.h"
#include "pipeline/pipeline.h"
#include "select/decision.h"

namespace whittle::ci::buildkite {

// Another generator's pipeline, with `skip` on the steps that match a skipped one by key, or else
// by label. Whatever a step that stays may need stays too. Throws InputError.
std::string apply_to(const std::vector<yaml::Node>& documents, const select::Decision& decision,
                     Warnings& warnings);

// The words that such a pipeline has for each step that it matches, and that the step itself lacks.
// The command of the running job counts as one.
std::map<std::string, Strings> words_added_by(const std::vector<yaml::Node>& documents,
                                              const pipeline::Pipeline& pipeline);

}  // namespace whittle::ci::buildkite
