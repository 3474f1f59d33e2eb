#pragma once

#include "select/results.h"

namespace whittle::select {

// The reasons to run a step that outrank any proof.
class RunRules {
 public:
  RunRules(const Inputs& inputs, const ChangeSet& changes, const StepRecordings& recorded,
           StepResults& results)
      : in_(inputs),
        steps_(inputs.pipeline.steps),
        changes_(changes),
        recorded_(recorded),
        out_(results) {}

  // Those that no one path gives.
  void apply_to_change();

  // For what two builds made differently.
  void apply_to_build_diff(const lang::FileImpact& difference, const FileEvidence& file_evidence);

  // Returns true if the path runs every step.
  bool apply_to_file(const lang::FileImpact& file, const DeclaredUse& declared_use,
                     const FileEvidence& file_evidence);

 private:
  // Runs `steps`, each for `own(step)`, and their consumers for `theirs`, which follows the
  // producer's name.
  template <class Own>
  void with_consumers(const Bitmap& steps, Code code, const std::string& path, const Own& own,
                      std::string_view theirs);

  // The steps that select single tests, and whose recordings can tell them apart.
  Bitmap testers() const;
  bool runs_everything(const lang::FileImpact& file, const BuildDiffScope* diff_scope);
  void image_input(const lang::FileImpact& file, const DeclaredUse& declared_use,
                   const FileEvidence& file_evidence);
  void unseen_reads(const Change& change);
  void run_hit_steps(const lang::FileImpact& file, const FileEvidence& file_evidence);
  void untested(const lang::FileImpact& file, const Strings& kernels, std::optional<size_t> map);

  const Inputs& in_;
  const std::vector<pipeline::Step>& steps_;
  const ChangeSet& changes_;
  const StepRecordings& recorded_;
  StepResults& out_;
  std::set<std::pair<std::string, std::string>> reported_;  // as untested
};

}  // namespace whittle::select
