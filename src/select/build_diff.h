// Which steps a comparison of builds can decide, and what it then leaves of each changed file.
#pragma once

#include "select/step_recordings.h"

namespace whittle::select {

class BuildDiffScope {
 public:
  BuildDiffScope(const Inputs& inputs, const BuildDiff& build_diff, const StepRecordings& recorded);

  // The steps that made the compared builds. What they read reaches others only through those.
  StepSet builders;
  // The steps after them whose recordings saw all that the comparison covers.
  StepSet decided;

  // True if the builds show all that a change of the file does to a step that did not use it
  // itself.
  bool covers(const lang::FileImpact& file) const;
  // The same for a file that a rule pack would run everything for.
  bool replaces_rule(const lang::FileImpact& file) const;
  // True if the step ran some code of the compared builds.
  bool uses_builds(size_t step) const;

  // `file` without what was guessed of the compared builds from its text.
  lang::FileImpact without_guesses(lang::FileImpact file) const;

 private:
  bool can_decide(size_t step) const;

  const Inputs& in_;
  const BuildDiff& build_diff_;
  const StepRecordings& recorded_;
};

}  // namespace whittle::select
