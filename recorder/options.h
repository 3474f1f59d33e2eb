#pragma once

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
  bool tests = false;    // tell single tests apart
  std::string checkers;  // names of programs, with spaces between them
  std::string plan;      // which tests to leave out, as whittle_pytest.py reads it
  char** command = nullptr;
};

// Throws std::invalid_argument. What the flags leave out comes from the CI's environment.
Options parse_options(int argc, char** argv);

// Fills in `root`, `git` and `commit` from the enclosing checkout, without git. Throws
// std::runtime_error.
void find_checkout(Options& options);

extern const char* const kUsage;

}  // namespace whittle::recorder
