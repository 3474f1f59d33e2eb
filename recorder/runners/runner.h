// What the supervisors of native test runners share. Each runs inside the job, under the library.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "case_table.h"
#include "format.h"
#include "runners/job.h"
#include "runners/left_files.h"

namespace whittle::recorder {

using Words = std::vector<std::string>;

struct Case {
  std::string id;
  std::string definition;  // with another, it is a new test
  uint64_t hash = 0;       // by which the library knows it; tests that share one share their work
  std::vector<size_t> needs{};   // it uses their work, and cannot run without them
  std::vector<size_t> brings{};  // they run whenever it does
  Words files{};                 // that must exist for it to start
  std::string suite{};           // its cases share a set-up
  bool kept = true;
  bool elsewhere = false;   // it is dealt to another job
  bool selected = true;     // the plan does not leave it out
  bool everywhere = false;  // every job runs it, with its own share of the program's cases
  bool whole = true;        // false for a program whose own cases were told apart, and stand for it
  uint64_t flags = 0;       // of case_table.h
  bool may_write = true;    // the plan allows for the state that it leaves
  bool touched = false;     // it was recorded, and the change reaches it
  std::string outcome = kWordUnreached;
  double seconds = 0;
  std::vector<LeftFile> left{};
};

class Runner {
 public:
  // `words` are the program's path and then its arguments, from its name on.
  Runner(const char* kind, char** words);

  const std::string program;
  const std::string name;
  const Words arguments;
  const std::string scratch;  // the start of paths that this run may use

  // Executes the real runner, with no test told apart.
  [[noreturn]] void exec_unmodified() const;
  // Programs in two folders may share a name.
  std::string path() const;
  // None if it fails.
  std::optional<std::string> output_with(const Words& own_arguments) const;
  std::string any_output_with(const Words& own_arguments) const;

  // Sets `kept`. Returns how many are left out. With `is_dealt`, the cases are one job's already.
  size_t choose(std::vector<Case>& cases, bool is_dealt = false);
  // Returns the status as wait() gives it.
  int run_with(const Words& own_arguments) const;

  // For a runner whose tests are programs. Each of `divisible` may turn out to be another runner.
  void announce_programs(const std::vector<Case>& cases, const std::vector<bool>& divisible) const;
  void find_divided(std::vector<Case>& cases) const;

  // For a runner whose cases share its process. It announces none before it lists them.
  void announce(const std::vector<Case>& cases) const;
  // Announces and runs them, and sets their flags and times.
  int run_cases(const Words& own_arguments, std::vector<Case>& cases) const;

  // Runs the kept cases of its argument, sets their outcomes, and returns wait()'s status.
  using Attempt = std::function<int(std::vector<Case>&)>;
  // Makes a second attempt, for left-out tests, if the first left what the recording did not.
  int run_checked(std::vector<Case>& cases, const Attempt& attempt) const;

  // `complete`: every test that it was to run had its turn.
  void report(const std::vector<Case>& cases, bool complete) const;

 private:
  [[noreturn]] void exec(const Words& own_arguments, const char* role) const;

  // True if a case left state that no recording had, so that any other may now behave differently.
  // All are then kept, but for those that other jobs run.
  bool must_widen(std::vector<Case>& cases) const;
  // True once a test of any of its runners has left a file that the plan did not expect.
  static bool job_has_new_file();
  void find_left_files(std::vector<Case>& cases) const;
  std::string write_of(const Case& test, const LeftFile& file) const;
  bool leaves_new_file(const Case& test) const;
  // The file by which the runner inside a test that is a program says something of it.
  std::string mark_of(const Case& test, const char* suffix) const;

  uint64_t scope_of(const Case& test) const;
  std::string digest_of(const Case& test) const;
  std::vector<uint64_t> own_scopes(const std::vector<Case>& cases) const;
  int write_output(const Words& own_arguments) const;

  const char* kind_;
  uint64_t ambient_ = 0;    // the scope of the test of another runner that this one is, or 0
  std::string outer_;       // the file by which that runner allows it
  std::string outer_test_;  // its digest
  bool may_leave_out_ = true;
  bool may_deal_ = true;  // the other jobs start this runner too
  mutable bool in_one_process_ = false;
  bool is_pruned_ = false;  // the job has a plan that leaves tests out
  int number_ = 0;
  std::vector<uint64_t> expected_;  // the digests of the recording's writes, sorted
};

// With all that it needs or brings.
void keep(std::vector<Case>& cases, size_t first);

// Each lists its tests, calls choose(), runs those that are kept, and calls report(). It returns
// the exit status.
#define RUNNER(folder, name) int run_##folder(Runner runner);
#include "runners/runners.def"
#undef RUNNER

// Runs the one that the flag names; none if it names none.
std::optional<int> run_runner(const std::string& flag, char** words);

}  // namespace whittle::recorder
