// What becomes of the attributes of Buildkite's steps in a job that GitHub runs.
#pragma once

#include "base/error.h"
#include "ci/buildkite/pipeline.h"

namespace whittle::ci::github {

// The text that Buildkite's upload would leave of `$$` and `\$`.
std::string unescaped(std::string_view text);

// A line of shell that sets a variable of `env`, and fills in the variables that its value names.
std::string export_line(const std::string& name, std::string_view value);

// True for a `soft_fail` that holds whatever the exit status.
bool forgives_all(const yaml::Node& soft_fail);

// `command`, tried again as `retry` says, and passing with the statuses that `soft_fail` lists.
std::string forgiving(const std::string& command, const yaml::Node& retry,
                      const yaml::Node& soft_fail);

// Warns of every attribute that the outputs are not known to carry.
void note_losses(const buildkite::Pipeline& pipeline, Warnings& out);

}  // namespace whittle::ci::github
