#pragma once

#include <string>

#include "base/error.h"
#include "collect/locator.h"
#include "config/config.h"
#include "evidence/evidence.h"
#include "pipeline/pipeline.h"

namespace whittle::collect {

struct Context {
  const config::Config& config;
  const pipeline::Pipeline& pipeline;
  const Snapshot& snapshot;
  int64_t commit_time = 0;
  std::vector<const evidence::BuildMap*>
      maps{};           // the commit's, and those that may be carried to it
  bool shared = false;  // the evidence will speak for the changes of others
};

// By recording, the tests that its jobs left out.
using LeftOut = std::map<size_t, Bitmap>;

// Merges the recording files into `draft` by step and variant, one file in memory at a time. The
// draft must have its commit. A file that does not belong is set aside with a warning.
LeftOut fold(const Strings& files, const Context& context, evidence::EvidenceBuilder& draft,
             Warnings& warnings);

}  // namespace whittle::collect
