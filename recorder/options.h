#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace whittle::recorder {

struct Options {
  std::string step;
  std::string out;      // "" if it only leaves tests out
  std::string shard;    // "I/N"
  std::string job;      // tells the jobs of a matrix apart
  std::string attempt;  // "" if the CI does not say
  std::string variant;
  std::string root;
  std::string git;  // the folder that holds the checkout's objects; "" if there is none
  std::string commit;
  bool proposed_change = false;
  std::string pull_request;
  std::string ground;    // of the plan; see src/select/passed.cpp
  bool tests = false;    // tell single tests apart
  std::string checkers;  // names of programs, with spaces between them
  std::string plan;      // which tests to leave out, as whittle_plan.py reads it
  char** command = nullptr;

  // Only in a container that a recorded job was followed into.
  std::string visit;        // the folder that it shares with that job
  std::string scope;        // of the test that started it, if one did
  std::string names;        // stands for the checkout, if that is not mounted
  bool for_tape = false;    // the job is recorded, and does not only leave tests out
  int64_t job_started = 0;  // in milliseconds; 0 if its checkout is not mounted
};

// Throws std::invalid_argument. What the flags leave out comes from the CI's environment.
Options parse_options(int argc, char** argv);

// Fills in `root`, `git` and `commit` from the enclosing checkout, without git. Throws
// std::runtime_error.
void find_checkout(Options& options);

extern const char* const kUsage;

}  // namespace whittle::recorder
