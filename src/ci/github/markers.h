// The marks by which a workflow calls whittle. `init` writes them, and the reader knows them again.
#pragma once

#include "base/yaml/node.h"

namespace whittle::ci::github {

constexpr std::string_view kVendoredAction = "./.whittle/github/action";
constexpr std::string_view kPlanJob = "whittle";
constexpr std::string_view kGateJob = "whittle-gate";
constexpr std::string_view kCollectJob = "whittle-collect";
constexpr std::string_view kSkipOutput = "needs.whittle.outputs.skip";
constexpr std::string_view kIdleOutput = "needs.whittle.outputs.idle";

// The `uses` of a step or job, with `./` for the `$/` that also names the repository's own files.
std::string uses_of(const yaml::Node& node);
// The steps that do something, in order: a `parallel` group gives its members, and the steps that
// only wait for others or cancel them are left out.
std::vector<yaml::Node> steps_of(const yaml::Node& job);

// "owner/repo/folder", in lower case and without its ref; "" for a `run` step.
std::string action_of(const yaml::Node& step);
bool is_own_action(const yaml::Node& step);
// True for the step that records a job, or leaves its tests out.
bool is_hook(const yaml::Node& step);
// True for the step that maps what the job has built so far.
bool is_mapping(const yaml::Node& step);
// True for a job that only plans, gates, scores or collects.
bool is_own_job(std::string_view id, const yaml::Node& job);

// True if a checkout is of the project: it names no repository, or one that a caller may replace.
// `own_name` is "owner/repo", if that is known.
bool checks_out_project(const yaml::Node& step, std::string_view own_name = "");

// The `path` of a checkout or of whittle's action, as it is written; "" for the workspace.
std::string folder_of(const yaml::Node& step);

// The entry of a matrix's `exclude` by which the plan keeps single legs from starting.
std::string idle_legs(std::string_view id);
// A job's matrix without that entry.
yaml::Node own_matrix(const yaml::Node& job);

// The part of an `if` that lets the plan skip the job.
std::string unless_skipped(std::string_view id);

}  // namespace whittle::ci::github
