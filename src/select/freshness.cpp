#include "select/freshness.h"

#include "select/rules.h"

namespace whittle::select {

Strings staleness(const Inputs& inputs) {
  if (inputs.evidence == nullptr) return {};
  const auto& recordings = inputs.evidence->recordings;
  Strings stale;
  for (const auto& recording : recordings)
    stale.push_back(expiry(inputs, recording.commit, recording.made_time));
  for (const auto& [commit, drift] : inputs.drifts) {
    if (drift.span.files.empty() && drift.span.redefined.empty()) continue;
    Strings meanwhile = stale;
    for (size_t i = 0; i < recordings.size(); ++i) {
      if (recordings[i].commit != commit) meanwhile[i] = "it is of another commit";
    }
    const Witness witness(inputs, meanwhile);
    const Verdicts verdicts =
        Rules(inputs, drift.span, witness, inputs.config.evidence.lenient).run();
    for (size_t i = 0; i < recordings.size(); ++i) {
      const auto step = inputs.pipeline.index.find(recordings[i].step);
      if (!meanwhile[i].empty() || step == inputs.pipeline.index.end() ||
          !verdicts.selected.test(step->second))
        continue;
      const Reason& reason = verdicts.reasons[step->second].front();
      stale[i] = reason.path.empty() ? reason.detail : reason.path + " changed since";
    }
  }
  return stale;
}

}  // namespace whittle::select
