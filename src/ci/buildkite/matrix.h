#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/yaml/node.h"

namespace whittle::ci::buildkite {

// One of the jobs that `parallelism` or `matrix` makes of a step.
struct Job {
  std::map<std::string, std::string> matrix;  // a plain list's dimension is ""
  yaml::Node soft_fail{};                     // of its adjustment

  // `text` with its {{matrix}} tokens filled in.
  std::string expand(std::string text) const;
};

// Throws InputError.
std::vector<Job> expand_jobs(const yaml::Node& step);

}  // namespace whittle::ci::buildkite
