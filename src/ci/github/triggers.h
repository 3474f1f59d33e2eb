// What a workflow's `on` says.
#pragma once

#include "base/yaml/node.h"
#include "pipeline/pipeline.h"

namespace whittle::ci::github {

bool is_workflow(std::string_view path);
constexpr std::string_view kWorkflows = ".github/workflows";

bool has_trigger(const yaml::Node& workflow, std::string_view event);

// True if the environment is that of a run whose jobs may be skipped.
bool in_proposed_change();
bool runs_for_proposed_changes(const yaml::Node& workflow);
// True if a push to a branch of the project's own starts it, or a schedule.
bool runs_on_main(const yaml::Node& workflow);
// An expression that is false in just its runs for proposed changes.
std::string unless_proposed_change(const yaml::Node& workflow);

// The key by which a pull request into a branch that the workflow serves may get no run of it, as
// in "`paths`"; or "".
std::string filter_of_pull_requests(const yaml::Node& workflow);

// The `paths` or `paths-ignore` for a pull request, or else for a push. None hold in a merge queue.
// Throws InputError.
pipeline::Paths paths_of(const yaml::Node& workflow);

// True if a job's or a step's `if` keeps it from running in a pull request and in a merge queue.
// `workflow` is the one that the event starts.
bool is_off_in_proposed_changes(const yaml::Node& condition, const yaml::Node& workflow);
// True if it also keeps it from running on main, as one that asks for a tag does.
bool is_only_for_releases(const yaml::Node& condition, const yaml::Node& workflow);
// True if it keeps it from running on a push and on a schedule.
bool is_off_on_main(const yaml::Node& condition);
// False if it may keep for other events what no ready pull request runs.
bool holds_whatever_the_event(const yaml::Node& condition, const yaml::Node& workflow);

}  // namespace whittle::ci::github
