// Main and pull requests may be two workflows. A job of main's is then recorded as the job of the
// other that is defined alike.
//
//   pull.yml   unit:    {uses: ./tests.yml, with: {pythons: '["3.12"]'}}
//   main.yml   nightly: {uses: ./tests.yml, with: {pythons: '["3.11", "3.12"]'}}
//
// If tests.yml makes a matrix of `pythons`, the leg `nightly (3.12)` does just what `unit` does.
// What only says whether and when a job starts does not count, nor do the jobs that it needs: a
// pull request's own need that has no recording runs, and so runs all that follows it.
//
// A job may take its runner or its command from another's outputs. Two calls of one workflow then
// differ only in that other job, so it must be alike too, if both workflows have such a job.
//
// Main may also start tests.yml itself. Its jobs are then twins of those that pull.yml calls, but
// one that reads its inputs may do other work there.
#pragma once

#include "ci/github/workflows.h"

namespace whittle::ci::github {

// Equal for legs that do the same. `workflow` is the one that holds `job`.
uint64_t likeness_of(const yaml::Node& workflow, const yaml::Node& job,
                     const WorkflowPosition& origin, const pipeline::Step& step);

// For more than to decide whether it starts.
bool reads_outputs_of(const yaml::Node& job, std::string_view need);

// Sets `twin`, and keeps the steps of main's workflow out of a pull request's decision.
void pair_twins(std::vector<pipeline::Step>& steps, std::vector<WorkflowPosition>& origins);

}  // namespace whittle::ci::github
