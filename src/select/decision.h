#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/hunk.h"
#include "base/index_set.h"
#include "base/text.h"
#include "evidence/suite.h"
#include "select/codes.h"
#include "select/deal.h"

namespace whittle::evidence {
struct Evidence;
}

namespace whittle::select {

using TestSet = IndexSet<evidence::Test>;  // by index in one suite

// How a cause ends that starts every step.
constexpr const char* kRunningEverything = "; running everything";

struct Reason {
  Code code;
  std::string path;             // the changed path behind it, if there is one
  std::string detail;           // a sentence for a person
  std::string_view widening{};  // its code, if the edit itself need not reach the step

  bool operator==(const Reason&) const = default;
};

// Which of a step's recorded tests its job may leave out. Any other test runs.
struct TestChoice {
  struct Group {
    Reason reason;
    std::vector<uint32_t> tests;
  };

  evidence::Suite suite{};
  const evidence::Evidence* evidence = nullptr;
  size_t recording = 0;         // its index there. It lacks the tests that only a push has run
  std::optional<Reason> all{};  // why none is left out
  TestSet left_out{};
  TestSet passed{};             // those of them that an earlier push has shown to pass
  std::string ground = "main";  // or the commit of the push that `evidence` is of
  bool is_standalone = false;   // no other step may use what its tests write
  std::vector<Group> groups{};  // why each of the others runs
  Strings may_raise{};          // if importing one of these fails unseen, none is left out

  // By these the job checks the plan.
  Strings expected{};   // the digests of the writes that were recorded
  Strings installed{};  // of each recorded environment, the packages that the job used
  Strings reached{};    // the names by which it used them, or sought others
  Strings assumed{};    // the digests of FileImpact's
  Strings pure{};       // as in the config
  TestSet importers{};  // that were the first to import some module
  TestSet fillers{};    // that filled a cache which other code can read
  TestSet failed{};     // the last time that they ran

  size_t total() const { return suite.tests.size(); }
  // Of all the tests, or of those that run.
  uint64_t milliseconds(bool all_of_them) const;
};

struct StepDecision {
  std::string key;
  std::string label;
  std::string target;
  size_t jobs = 1;
  bool run = false;
  bool baseline = false;
  bool worth_running = false;  // filtered out, though its recording touched the change
  std::vector<Reason> reasons{};
  size_t more_reasons = 0;  // left out of `reasons`
  std::string job{};        // its own key, or its batch's
  bool soft_fail = false;
  uint64_t milliseconds = 0;  // of all its jobs when it was recorded; 0 if not known
  RecordingStatus status{};
  Strings systems{};  // if set, its skip rests on a recording, and holds only on these
  std::optional<TestChoice> tests{};  // if it selects single tests
  std::optional<Deal> deal{};         // if it has `split`

  bool is_leg = false;
  bool starts_anyway = false;  // with another leg of its job

  bool starts() const { return run || starts_anyway; }
  bool is_filtered_out() const {
    return !run && group_of(reasons.front().code) == CodeGroup::FilteredOut;
  }
  // Of `milliseconds`, without the tests that it leaves out; 0 if it is skipped.
  uint64_t milliseconds_run() const;
  bool chooses_tests() const { return tests || deal; }
  size_t jobs_started() const { return jobs - (deal ? deal->full_jobs - deal->jobs.size() : 0); }
};

struct ChangedFile {
  std::string path;
  std::string_view status;
  std::vector<Hunk> lines;
  std::string widened;
  std::string_view widening;  // the code of `widened`
};

struct UntestedKernel {
  std::string path;
  std::string name;

  bool operator==(const UntestedKernel&) const = default;
};

// Every output is a view of this.
struct Decision {
  std::string base;  // the merge base; "" if there is none
  std::string head;
  std::string evidence;  // the commit of the evidence that was used; "" if none was
  int level = 1;
  bool run_all = false;
  bool shadow = false;         // the baseline is what runs
  std::vector<Reason> causes;  // of a full run, or of a run of all of an image's users
  bool keeps_passes = false;   // its jobs record, for the pull request's later builds
  Strings show_output;         // as in the config, for those jobs
  size_t recent_misses = 0;    // in the four weeks before the base
  size_t recently_flaky = 0;
  Strings checkers;  // that the recorder must be told of
  Warnings warnings;
  std::vector<ChangedFile> changes;
  std::vector<UntestedKernel> untested;
  std::vector<StepDecision> steps;  // in the order of Pipeline::steps
};

// The legs of each job together, and every other step alone.
std::vector<std::span<const StepDecision>> by_job(const Decision& decision);

// Sets `starts_anyway` from `run`.
void start_legs_together(Decision& decision);

}  // namespace whittle::select
