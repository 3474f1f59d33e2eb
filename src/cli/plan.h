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
  bool recording =
      false;  // so each build of the branch leaves evidence, which marks where it ended
  std::optional<Strings> pretend{};  // decide for a change to these paths of the head
};

struct Plan {
  std::unique_ptr<Checkout> checkout;
  std::unique_ptr<Project> project;
  select::Decision decision;
  std::unique_ptr<evidence::Evidence> evidence;  // null if none was used
};

// Reads everything and decides. This is the one place where a failure turns into running more:
// bad evidence counts as none, and a bad diff runs everything. Throws only InputError.
Plan make_plan(const PlanOptions& options);

// What is asked for, with no change yet. Throws InputError.
select::Inputs inputs_for(const Project& project, const PlanOptions& options,
                          const Strings& labels);
// For when the change cannot be judged.
select::Decision run_everything(select::Inputs inputs, const std::exception& cause);

}  // namespace whittle::cli
