#pragma once

#include <functional>
#include <vector>

#include "base/bitmap.h"
#include "select/decision.h"

namespace whittle::select {

// Which steps the rules select, and why.
struct Verdicts {
  explicit Verdicts(size_t steps) : reasons(steps), more_reasons(steps) {}

  // `detail` is called only for the first few reasons of a step.
  void select(size_t step, Code code, const std::string& path,
              const std::function<std::string()>& detail);
  void select_all(const Reason& reason);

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
