#pragma once

#include <memory>
#include <string>

#include "cli/project.h"

namespace whittle::cli {

struct PlanOptions {
  ProjectOptions project;
  std::string base;
  std::string head;
  std::string evidence;
  std::string variant;
  Strings labels;
  bool run_all = false;
  bool optional = false;
  bool worktree = false;
};

struct Plan {
  std::unique_ptr<Checkout> checkout;
  std::unique_ptr<Project> project;
  select::Decision decision;
};

// Reads everything and decides. This is the one place where a failure turns into running more:
// bad evidence counts as none, and a bad diff runs everything. Throws only InputError.
Plan make_plan(const PlanOptions& options);

// Works out the drift from each commit that `inputs.evidence` is of to `base`.
void add_drifts(Project& project, const git::Repository& repository, const std::string& base,
                select::Inputs& inputs, Warnings& warnings);

}  // namespace whittle::cli
