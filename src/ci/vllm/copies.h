// The jobs that one entry of a job file stands for: itself and its mirrors, or one for each device.
#pragma once

#include "base/yaml/node.h"
#include "config/config.h"

namespace whittle::ci::vllm {

struct Copy {
  yaml::Node job;  // in the form of an entry with neither `mirror` nor `devices`
  std::string backend;
  bool amd = false;
};

// `job` has its key and its file's defaults. Throws InputError.
std::vector<Copy> copies_of(const yaml::Node& job, const config::Dialect& dialect);

}  // namespace whittle::ci::vllm
