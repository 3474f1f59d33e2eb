#pragma once

#include <string>
#include <vector>

#include "select/inputs.h"

namespace whittle::select {

// What the evidence can say about each step of the pipeline.
class Witness {
 public:
  // What the recordings make of a file.
  struct Knowledge {
    bool known = false;
    bool module = false;
    bool data = false;
  };

  // `stale` has, for each recording, why it is not fresh, or "".
  Witness(const Inputs& inputs, const Strings& stale);

  // The steps with a recording, usable or not, that has what `touch` touches.
  std::vector<size_t> observers(const lang::Touch& touch) const;
  const std::string& problem(size_t step) const { return standings_[step].problem; }
  bool has_recording(size_t step) const { return standings_[step].recordings.any(); }
  uint64_t milliseconds(size_t step) const { return standings_[step].milliseconds; }
  size_t recorded_steps() const { return recorded_steps_; }

  Knowledge knowledge(const lang::FileImpact& file) const;
  // True if a complete map knows the file.
  bool mapped(const lang::FileImpact& file) const;
  bool mapped_for(const lang::FileImpact& file, size_t step) const;
  bool serves(size_t map, size_t step) const;
  bool ever_launched(const lang::BuildImpact::Kernel& kernel) const;

  // Why the evidence cannot speak for this step and file; "" if it can.
  std::string_view silence(size_t step, const lang::FileImpact& file, Knowledge knowledge,
                           bool declared) const;

 private:
  struct Standing {
    std::string problem = "it has no recording";
    std::string backend;
    Bitmap recordings;  // of its target and variant
    uint32_t covers = 0;
    uint32_t launched = 0;
    std::string commit;
    uint64_t milliseconds = 0;
    bool producers_usable = false;
  };

  void weigh(size_t index, const std::string& stale);
  bool may_serve(size_t map, size_t step) const;
  bool vouched(evidence::Fact fact, std::string_view subject) const;
  std::string_view silence_on_build(size_t step, const lang::BuildImpact& build,
                                    bool declared) const;

  const Inputs& in_;
  std::vector<Standing> standings_;
  std::vector<size_t> step_of_;  // each recording's
  Bitmap in_pipeline_;           // recordings whose step still exists
  Bitmap discerning_;            // those whose reads say where a file ends up
  Bitmap trusted_maps_;
  std::vector<Bitmap> loaders_;  // the recordings that loaded one of each map's binaries
  size_t recorded_steps_ = 0;
};

// The steps that build `image`.
Bitmap builders_of(const config::Image& image, const pipeline::Pipeline& pipeline);

}  // namespace whittle::select
