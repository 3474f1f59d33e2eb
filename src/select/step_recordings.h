#pragma once

#include "select/own_recordings.h"

namespace whittle::select {

// The evidence, as it bears on this pipeline's steps, whatever changed.
class StepRecordings {
 public:
  // `stale` has, for each recording, why it is not fresh, or "".
  StepRecordings(const Inputs& inputs, const Strings& stale, Subject subject = Subject::Steps);

  const evidence::Evidence* evidence() const { return in_.evidence; }
  const OwnRecording& own(size_t step) const { return own_[step]; }
  Subject subject() const { return subject_; }

  struct Users {
    RecordingSet recordings;  // of this pipeline's steps, whatever their status
    EvidenceTestSet tests;    // known only if the subject is tests
  };
  // Splits an answer of the evidence, which has bits for both.
  Users users_in(const Bitmap& answer) const;
  // The step of each of these recordings, if the touch holds for it.
  std::vector<size_t> steps_with(const lang::Touch& touch, const RecordingSet& recordings) const;
  StepSet steps_in(const Bitmap& answer) const;
  // All the tests of these steps' own recordings.
  EvidenceTestSet tests_of(const std::vector<size_t>& steps) const;
  // Those of `tests` that are in one recording's suite.
  TestSet in_suite(size_t recording, const EvidenceTestSet& tests) const;

  // True if the step's own recording has this fact.
  bool saw(size_t step, evidence::Fact fact, std::string_view subject,
           std::string_view name = "") const;
  // `kind` is a name of Fact::Received.
  bool received(size_t step, size_t producer, std::string_view kind) const;
  // True if it used a product that no recorded step made.
  bool used_foreign_product(size_t step) const {
    return own_[step].recording != nullptr && with_foreign_product_.test(own_[step].index);
  }
  std::string_view foreign_product(size_t step) const;  // the name of one
  // True if it imported modules of the repository, and used no product of any step or build.
  bool runs_only_python(size_t step) const;
  // True if a recording has it whose reads say where a file ends up, as a linter's do not.
  bool used_by_some_test_step(evidence::Fact fact, std::string_view subject) const;
  // The same for a read, less a file that a runner only came across while it looked for tests.
  bool read_at_work(std::string_view path) const;
  bool ever_launched(const lang::BuildImpact::Kernel& kernel) const;

  // A map is trusted if it is complete and fresh, and serves the steps of its target.
  bool trusted(size_t map) const { return trusted_maps_.test(map); }
  bool serves(size_t map, size_t step) const;
  // True if the step's own recording loaded one of the map's binaries, or launched on its back end.
  bool uses_build(size_t map, size_t step) const;

  const StepSet& consumers(size_t step) const { return consumers_[step]; }
  // What they read is known from the Dockerfile, with no recording.
  const StepSet& image_builders() const { return image_builders_; }

 private:
  bool may_serve(size_t map, size_t step) const;

  const Inputs& in_;
  Subject subject_;
  std::vector<OwnRecording> own_;
  std::vector<size_t> step_of_;        // each recording's
  RecordingSet in_pipeline_;           // recordings whose step still exists
  RecordingSet testing_;               // those of them that are no gate's, and no trace
  RecordingSet selective_recordings_;  // and that did not read most of the tree either
  RecordingSet with_foreign_product_;
  MapSet trusted_maps_;
  std::vector<RecordingSet> loaders_;  // the recordings that loaded one of each map's binaries
  std::vector<StepSet> consumers_;
  StepSet image_builders_;
};

}  // namespace whittle::select
