#pragma once

#include <memory>
#include <string>

#include "plan/project.h"
#include "select/inputs.h"

namespace whittle::plan {

using Pushes = std::vector<std::unique_ptr<evidence::Evidence>>;

struct PlanOptions {
  ProjectOptions project;
  std::string base;
  std::string head;
  std::string evidence;
  std::string variant;
  Strings labels;
  Strings maps{};        // of the head's own builds
  std::string passed{};  // a folder with the recordings of the pull request's earlier builds
  Pushes (*read_pushes)(const std::string& folder, Project& project, Warnings& warnings) = nullptr;
  bool run_all = false;
  bool optional = false;
  bool whole_files = false;
  bool shadow = false;
  bool worktree = false;
  bool is_exact_base = false;  // and no branch to find the merge base with
  bool tracked_edits = false;  // count them if the head is the checkout's, as `run` does
  bool recording = false;      // so each build of the branch leaves evidence that marks its end
  std::optional<Strings> pretend{};  // decide for a change to these paths of the head
};

struct Plan {
  std::unique_ptr<git::Checkout> checkout;
  std::unique_ptr<Project> project;
  select::Decision decision;
  std::unique_ptr<evidence::Evidence> evidence;  // null if none was used
  Pushes pushes;
};

// Reads everything and decides. This is the one place where a failure turns into running more:
// bad evidence counts as none, and a bad diff runs everything. Throws only InputError.
Plan make_plan(const PlanOptions& options);

// What the flags and labels ask for. Throws InputError.
select::RunRequest request_of(const PlanOptions& options, const Strings& labels);

}  // namespace whittle::plan
