#pragma once

#include "select/verdicts.h"
#include "select/witness.h"

namespace whittle::select {

// Applies the seven rules of docs/selection.md to one span. A rule can only select.
class Rules {
 public:
  // If `lenient`, a change to what most recorded steps touch is overlooked.
  Rules(const Inputs& inputs, const Span& span, const Witness& witness, bool lenient);

  Verdicts run();

 private:
  // The rules, by their numbers. Those that return true know the file, so that rule 7 passes it.
  bool run_all_rule(const lang::FileImpact& file);                            // 1
  void definition();                                                          // 2
  bool docker_input(const lang::FileImpact& file);                            // 3
  void always();                                                              // 4
  void watch(const lang::FileImpact& file);                                   // 4
  void observed(const lang::FileImpact& file, Witness::Knowledge knowledge);  // 5
  void untested(const lang::FileImpact& file);                                // 6
  void no_proof(const lang::FileImpact& file, Witness::Knowledge knowledge);  // 6
  void unknown(const lang::FileImpact& file);                                 // 7

  Bitmap users_of(const config::Image& image, Bitmap users) const;
  // Without its aliases, if the links that give them may be new.
  Change as_known_before(Change change) const;
  bool target_ignores(const pipeline::Step& step, const Change& change) const;
  void report_untested(const lang::FileImpact& file, const Strings& kernels,
                       std::optional<size_t> map);
  // Selects `steps` for one cause that the report should lead with.
  void sweep(const Bitmap& steps, Code code, const std::string& path, const std::string& cause);

  const Inputs& in_;
  const std::vector<pipeline::Step>& steps_;
  const Span& span_;
  const Witness& witness_;
  bool lenient_;
  bool relinked_ = false;
  Verdicts out_;
  std::vector<Bitmap> consumers_;  // of each step's output
  std::vector<Bitmap> builders_;   // of each image
  std::vector<Bitmap> users_;
  std::set<std::pair<std::string, std::string>> reported_;  // as untested
};

// The pattern by which a step declares the changed path, or null.
const PathPattern* declaration(const pipeline::Step& step, const Change& change);

// True if every change is to the step's `docs`, which only vLLM's steps have.
bool only_docs_changed(const pipeline::Step& step, const Span& span);

}  // namespace whittle::select
