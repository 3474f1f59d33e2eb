#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/yaml/node.h"

namespace whittle::pipeline {

// One of the jobs that `parallelism` or `matrix` makes of a step.
struct Job {
  std::map<std::string, std::string> matrix;  // a plain list's dimension is ""

  // `text` with its {{matrix}} tokens filled in.
  std::string expand(std::string text) const;
};

// Throws InputError.
std::vector<Job> jobs_of(const yaml::Node& step);

}  // namespace whittle::pipeline
