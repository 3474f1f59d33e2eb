// Finds what is wrong or wasteful in a config and pipeline.
#pragma once

#include "base/json.h"
#include "config/config.h"
#include "evidence/evidence.h"
#include "pipeline/pipeline.h"
#include "report/summary.h"

namespace whittle::review {

struct Finding {
  enum class Kind {
    DeadPattern,
    DanglingDependency,
    NoEvidence,
    UndeclaredUse,
    UnusedFolder,
    Unstarted
  };

  Kind kind;
  std::string subject;  // a pattern, a key or a folder
  std::string detail;
  Strings steps{};

  // The others are advice.
  bool is_error() const { return kind <= Kind::DanglingDependency; }
};

struct Checked {
  const config::Config& config;
  const pipeline::Pipeline& pipeline;
  const Listing& files;
  const evidence::Evidence* evidence;
  const select::Decision& decision;  // of no change, for the state of each step's recording
};

std::vector<Finding> find_faults(const Checked& project);

report::Summary summarise(const std::vector<Finding>& findings, const select::Decision& decision);
OrderedJson to_json(const std::vector<Finding>& findings, const select::Decision& decision);

}  // namespace whittle::review
