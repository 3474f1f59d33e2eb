// What a workflow's `on` says.
#pragma once

#include "base/yaml/node.h"
#include "pipeline/pipeline.h"

namespace whittle::ci::github {

bool is_workflow(std::string_view path);
constexpr std::string_view kWorkflows = ".github/workflows";

bool has_trigger(const yaml::Node& workflow, std::string_view event);

// The `paths` or `paths-ignore` for a pull request, or else for a push. Throws InputError.
pipeline::Paths paths_of(const yaml::Node& workflow);

// True if a job's or a step's `if` keeps it from running in a pull request and in a merge queue.
bool is_off_in_proposals(const yaml::Node& condition);

}  // namespace whittle::ci::github
