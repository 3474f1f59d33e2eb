#pragma once

#include "base/error.h"
#include "base/yaml/node.h"

namespace whittle::ci::buildkite {

// A skipped step is taken to count.
size_t count_jobs(const std::vector<yaml::Node>& steps);

// The pipeline as YAML. If it has over `limit` jobs, and their order does not rest on their
// positions, it becomes several documents, each of which the agent uploads on its own.
std::string write_uploads(const yaml::Node& root, const std::vector<yaml::Node>& steps,
                          size_t limit, Warnings& warnings);

}  // namespace whittle::ci::buildkite
