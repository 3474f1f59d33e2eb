#pragma once

#include "job/instruction.h"

namespace whittle::job {

struct RunOptions {
  plan::PlanOptions plan;
  std::string step;
  std::string target;
  std::string decision_file;
  std::string record;  // a folder
  std::string shard;
  bool tests = false;  // record single tests, even with no decision to say so
  Strings command;
};

// Becomes the command unless its step is skipped, and else returns the exit status.
int run(const RunOptions& options);

// Becomes the command, under the recorder with `flags` if it is recorded or leaves tests out.
int start(const RunOptions& options, const std::string& key, StepInstruction instruction,
          Strings flags);

// The words that make the recorder leave out what a decision's `tests` says; none if that is
// nothing. They name a descriptor that the next program inherits.
Strings leaving_out(const Json& choice, const std::string& share = "");
// "running 3 of 90 tests, ...", or why all run.
std::string describe_tests(const Json& tests);

// Becomes the recorder, which is a program of its own so that a container needs none of this one's
// libraries. `words` follow `whittle record`.
[[noreturn]] void record(Strings words);

// Under which its job is recorded.
std::string variant_of(const RunOptions& options, const StepInstruction& instruction);

}  // namespace whittle::job
