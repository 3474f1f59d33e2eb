#pragma once

#include "support/sandbox.h"

namespace whittle::test {

// A repository with the one step `t`, whose jobs start as the generated pipeline says. Each of its
// tests prints a line with "RAN" and its name.
class OneStepProject : public Sandbox {
 public:
  struct Build {
    std::vector<Strings> jobs;  // the tests that each ran, in their order
    bool is_red = false;
    std::string output{};

    Strings sorted() const;
  };

  // `attributes` are more of the step's, in YAML's flow style. Nothing is recorded yet.
  OneStepProject(std::string command, const std::string& attributes, const Files& files);

  // For the change from `base` to HEAD. `before_job` is a script that finds its number in $JOB.
  Build build(const std::string& generate = "", const std::string& run = "",
              const std::string& before_job = "") const;
  // With the last build's decision.
  Build run_jobs(int jobs, const std::string& run, const std::string& before_job) const;
  // As main's build: recorded and collected. HEAD is then the base.
  Build merge(const std::string& generate = "");

  std::string command;
};

// A module of pytest's tests, each written as "name: statement; statement".
std::string printing_tests(const std::string& imports, const Strings& tests);

}  // namespace whittle::test
