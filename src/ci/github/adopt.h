// `init --workflow`: the edits by which a project's own workflow calls whittle.
#pragma once

#include "ci/platform.h"

namespace whittle::ci::github {

// The workflows that run for pull requests, and have a job that seems to test the project.
Strings adoptable(const Tree& tree);

// Throws InputError.
Adoption adopt(const Adoption::AdoptOptions& wishes, const pipeline::Pipeline& pipeline,
               const Tree& tree);

}  // namespace whittle::ci::github
