// `init --workflow`: the edits by which a project's own workflow calls whittle.
//
// The file is the user's, so it is edited as text, and keeps its comments and layout. A job that
// cannot be edited safely is left alone, with a note that says why.
//
// A job `test` that checks the project out and runs pytest gains one step after its checkout, which
// calls the action, and a `needs` and an `if` by which the plan skips it. The workflow gains three
// jobs: `whittle` decides, `whittle-gate` is the required check, and `whittle-collect` publishes.
#pragma once

#include "ci/platform.h"

namespace whittle::ci::github {

// The workflows that run for pull requests, and have a job that seems to test the project. Each is
// followed by its counterparts.
Strings adoptable(const Tree& tree);

// For a workflow that main does not run: those that it does, and that have some of the same jobs.
Strings counterparts_on_main(const yaml::Node& workflow, const Tree& tree);

// Throws InputError.
Adoption adopt(const Adoption::AdoptOptions& options, const pipeline::Pipeline& pipeline,
               const Tree& tree);

}  // namespace whittle::ci::github
