// Reads workflows as a pipeline. Each leg of a job is a step, and so is each job of a workflow that
// it calls.
#pragma once

#include "ci/github/job_steps.h"

namespace whittle::ci::github {

// Where a step stands in the workflows.
struct WorkflowPosition {
  std::string file;   // of the workflow that the event starts
  std::string job;    // its id there
  std::string inner;  // the id of the job that runs, which differs in a called workflow
  Json matrix;
  Json inputs;
  HookInfo hook_info{};
  bool may_upload = true;          // no job of its run would take whittle's artifacts for its own
  bool after_map = false;          // it is the rest of a job that maps its build
  bool whatever_the_event = true;  // see holds_whatever_the_event(); also of the jobs that call it

  yaml::Node started{};          // the text of `file`
  std::string inner_file{};      // that holds the job that runs
  yaml::Node inner_job{};        // as that has it
  Json outer_matrix{};           // of `job`, as GitHub expands it; unknown if only a run can tell
  Json outer_leg{};              // the leg of that matrix
  std::vector<Json> shards{};    // with `split`: the legs that it stands for, which `matrix` is not
  uint64_t likeness = 0;         // see twins.h
  pipeline::StepSet told_by{};   // the steps whose outputs it reads, also by way of others
  std::optional<size_t> twin{};  // the step of a pull request's workflow that it is recorded as
};

// One for each step; null if the pipeline is in another format.
const std::vector<WorkflowPosition>* origins(const pipeline::Pipeline& pipeline);

bool claims(const yaml::Node& document);
// Throws InputError.
pipeline::Pipeline read_workflows(const Documents& documents, ReadContext& reading);

}  // namespace whittle::ci::github
