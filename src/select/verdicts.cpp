#include "select/verdicts.h"

namespace whittle::select {

constexpr size_t kReasonsKept = 8;

void Verdicts::select(size_t step, Code code, const std::string& path,
                      const std::function<std::string()>& detail) {
  selected.set(step);
  if (reasons[step].size() < kReasonsKept) {
    reasons[step].push_back({code, path, detail()});
  } else {
    ++more_reasons[step];
  }
}

void Verdicts::select_all(const Reason& reason) {
  everything = true;
  causes.push_back(reason);
  for (size_t step = 0; step < reasons.size(); ++step)
    select(step, reason.code, reason.path, [&] { return reason.detail; });
}

}  // namespace whittle::select
