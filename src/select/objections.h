#pragma once

#include "select/ledger.h"

namespace whittle::select {

// The reasons to run a step that outrank any proof.
class Objections {
 public:
  Objections(const Inputs& inputs, const Span& span, const Witness& witness, Ledger& ledger)
      : in_(inputs), steps_(inputs.pipeline.steps), span_(span), witness_(witness), out_(ledger) {}

  // Those that no one path gives.
  void to_span();

  // For what two builds made differently.
  void to_difference(const lang::FileImpact& difference, const Testimony& testimony);

  // Returns true if the path runs every step.
  bool to_file(const lang::FileImpact& file, const Declarations& declarations,
               const Testimony& testimony);

 private:
  // Runs `steps`, each for `own(step)`, and their consumers for `theirs`, which follows the
  // producer's name.
  template <class Own>
  void with_consumers(const Bitmap& steps, Code code, const std::string& path, const Own& own,
                      std::string_view theirs);

  // The steps that select single tests, and whose recordings can tell them apart.
  Bitmap testers() const;
  bool runs_everything(const lang::FileImpact& file, const Comparison* comparison);
  void image_input(const lang::FileImpact& file, const Declarations& declarations,
                   const Testimony& testimony);
  void unseen_reads(const Change& change);
  void sightings(const lang::FileImpact& file, const Testimony& testimony);
  void untested(const lang::FileImpact& file, const Strings& kernels, std::optional<size_t> map);

  const Inputs& in_;
  const std::vector<pipeline::Step>& steps_;
  const Span& span_;
  const Witness& witness_;
  Ledger& out_;
  std::set<std::pair<std::string, std::string>> reported_;  // as untested
};

}  // namespace whittle::select
