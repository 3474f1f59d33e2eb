#pragma once

#include "select/proof.h"

namespace whittle::select {

// That a step need not run. Only StepResults makes one.
class Skip {
 public:
  const bool by_recording;  // one of its proofs needs the step's recording
  const bool overrules;     // the step's definition alone would run it

 private:
  friend class StepResults;
  Skip(bool recording, bool overruling) : by_recording(recording), overrules(overruling) {}
};

// The proofs and the reasons to run that each step has gathered, for one change set.
class StepResults {
 public:
  struct StepResult {
    size_t proven = 0;  // the changed paths, from the first on, that have a proof
    bool by_recording = false;
    bool overrules = false;
    std::vector<Reason> reasons;  // the first few
    size_t more_reasons = 0;
    size_t narrowed = 0;              // like `proven`, with the paths that touch only some tests
    bool is_other_job = false;        // its definition changed, or what runs around it
    std::optional<Reason> all_tests;  // the first that does not say which tests it reaches
  };
  struct TouchedTests {
    EvidenceTestSet tests;
    Reason reason;
  };

  StepResults(size_t steps, size_t paths) : steps_(steps), paths_(paths) {}

  // A step's proofs must come in the order of the paths.
  void add(const Proof& proof);

  void narrow(const StepAndPath& pair, PathMatch match);

  // `detail` is called only for the first few reasons of a step.
  template <class Detail>
  void run_all_tests(size_t step, Code code, const std::string& path, const Detail& detail,
                     std::string_view widening = "") {
    if (code == Code::DefinitionChanged || code == Code::ConfigChanged || code == Code::ReadByCi)
      steps_[step].is_other_job = true;
    if (!steps_[step].all_tests) steps_[step].all_tests = {code, path, detail(), widening};
    run_hit_tests(step, code, path, detail, widening);
  }
  // The same for a reason that runs only the tests of `touched_tests`, which may be none.
  template <class Detail>
  void run_hit_tests(size_t step, Code code, const std::string& path, const Detail& detail,
                     std::string_view widening = "") {
    constexpr size_t kReasonsKept = 8;
    StepResult& result = steps_[step];
    if (result.reasons.size() < kReasonsKept) {
      result.reasons.push_back({code, path, detail(), widening});
    } else {
      ++result.more_reasons;
    }
  }
  void run_all(const Reason& reason);
  // Runs `steps` for one cause that the report should lead with.
  void run_steps(const StepSet& steps, Code code, const std::string& path,
                 const std::string& cause);

  // Takes what `other`, of the same change set, has for `steps` in place of its own.
  void replace_steps(StepResults other, const StepSet& steps, const EvidenceTestSet& their_tests);

  // None unless the step has a proof for every changed path, and no reason to run.
  std::optional<Skip> skip(size_t step) const;
  // Never empty, for a step with no skip.
  std::vector<Reason> reasons(size_t step) const;
  // Why every test of the step must run; none if the touched ones will do.
  std::optional<Reason> all_tests(size_t step) const;
  const StepResult& of(size_t step) const { return steps_[step]; }

  std::vector<Reason> causes;
  bool everything = false;
  StepSet hit_steps;  // the steps that a recording runs
  std::vector<UntestedKernel> untested;
  std::vector<TouchedTests> touched_tests;

 private:
  std::vector<StepResult> steps_;
  size_t paths_;
};

// Holds every step against every changed path.
StepResults evaluate(Context at);
// The same for the change itself, with what the build asks for.
StepResults evaluate_change(const Inputs& inputs, const StepRecordings& recorded,
                            const StepSet& spare_importers = {});

}  // namespace whittle::select
