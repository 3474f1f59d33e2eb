// How the agent and a step's plugins start its jobs. A wrapper is text for a Unix shell that comes
// with a plugin from the checkout, so it breaks a job that lacks either.
#pragma once

#include "base/yaml/node.h"

namespace whittle::ci::buildkite {

// What the step's command is handed to.
enum class Shell {
  Plain,         // a Unix shell, with only options that a wrapper can hand on to another
  OtherOptions,  // such as a login shell, whose functions another would lack
  None,          // an entry point, another language, or something that whittle does not know
};

// In each of these, `root` is the pipeline's, whose settings are the step's defaults.

Shell shell_of(const yaml::Node& step, const yaml::Node& root);

// False if the job may lack some of the commit's files.
bool has_whole_checkout(const yaml::Node& step, const yaml::Node& root);

// A step of whittle's own, with the checkout and the queue that the running job has.
yaml::Node like_this_job(yaml::Node step, const yaml::Node& root);

}  // namespace whittle::ci::buildkite
