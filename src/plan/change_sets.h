// Works out all that differs between two revisions. These throw Error.
#pragma once

#include "plan/project.h"
#include "select/inputs.h"

namespace whittle::plan {

// What the changed files are compared with, and how finely.
struct DiffOptions {
  const evidence::Evidence* evidence = nullptr;
  lang::Options options{};
};

select::ChangeSet changes_between(Project& project, const std::string& from, const std::string& to,
                                  DiffOptions diff, Warnings& warnings);

// The change set of a change that has not been made: to all of each of these paths of the head.
select::ChangeSet pretended_changes(Project& project, const Strings& paths,
                                    const evidence::Evidence* evidence, Warnings& warnings);

// The steps that `base` has by its own config; null if `span` cannot have changed them.
SharedPipeline pipeline_before(Project& project, const std::string& base,
                               const select::ChangeSet& change_set);

}  // namespace whittle::plan
