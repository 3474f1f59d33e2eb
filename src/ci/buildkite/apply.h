#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/yaml/node.h"
#include "ci/buildkite/single_tests.h"
#include "config/config.h"
#include "pipeline/pipeline.h"
#include "select/decision.h"

namespace whittle::ci::buildkite {

struct Applying {
  const pipeline::Pipeline& pipeline;
  const select::Decision& decision;
  const config::Config& config;
  SingleTestOptions tests;
  std::vector<yaml::Node> closing_steps{};  // that follow the others, however those ended
  bool wraps = true;
};

struct Applied {
  std::vector<yaml::Node> documents;  // each a mapping
  Strings builds;                     // the keys of those that upload a map to be compared
};

// All of a document but its steps.
yaml::Node root_of(const yaml::Node& document);

// Another generator's pipeline, whose steps match the decision's by key, or else by label. A
// skipped one gets `skip`, and one that runs is wrapped as whittle's own would be. Whatever a step
// that stays may need stays too. Throws InputError.
Applied apply_to(const std::vector<yaml::Node>& documents, const Applying& applying,
                 Warnings& warnings);

// The words that such a pipeline has for each step that it matches, and that the step itself lacks.
// Under "" is the command of the running job.
std::map<std::string, Strings> words_added_by(const std::vector<yaml::Node>& documents,
                                              const pipeline::Pipeline& pipeline);

}  // namespace whittle::ci::buildkite
