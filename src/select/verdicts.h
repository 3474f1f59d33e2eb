#pragma once

#include <vector>

#include "base/bitmap.h"
#include "select/decision.h"

namespace whittle::select {

// Which steps the rules select, and why.
struct Verdicts {
  explicit Verdicts(size_t steps) : reasons(steps), more_reasons(steps) {}

  // `detail` is called only for the first few reasons of a step.
  template <class Detail>
  void select(size_t step, Code code, const std::string& path, const Detail& detail) {
    constexpr size_t kReasonsKept = 8;
    selected.set(step);
    if (reasons[step].size() < kReasonsKept) {
      reasons[step].push_back({code, path, detail()});
    } else {
      ++more_reasons[step];
    }
  }

  void select_all(const Reason& reason) {
    everything = true;
    causes.push_back(reason);
    for (size_t step = 0; step < reasons.size(); ++step)
      select(step, reason.code, reason.path, [&] { return reason.detail; });
  }

  Bitmap selected;
  Bitmap observed;  // selected by a recording
  Bitmap excused;   // a recording spoke for it where paths alone would have selected it
  std::vector<std::vector<Reason>> reasons;
  std::vector<size_t> more_reasons;
  std::vector<Reason> causes;
  bool everything = false;
  std::vector<UntestedKernel> untested;
};

}  // namespace whittle::select
