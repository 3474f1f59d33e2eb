#include "collect/carry.h"

#include "select/freshness.h"

namespace whittle::collect {
bool is_replaced(const evidence::KernelMap& map, const std::vector<evidence::KernelMap>& newer) {
  return any(newer, [&](const evidence::KernelMap& other) {
    // A build that failed to map does not know its back end.
    return other.target == map.target && (other.backend == map.backend || !map.target.empty() ||
                                          (map.backend == "none" && !map.problem.empty()));
  });
}

void carry_forward(select::Inputs inputs, evidence::Draft& draft) {
  const evidence::Evidence& older = *inputs.evidence;
  std::set<std::pair<std::string, std::string>> recorded;
  for (const evidence::Recording& recording : draft.recordings)
    recorded.emplace(recording.step, recording.variant);

  std::map<std::string, Strings> stale;  // by variant
  Bitmap kept;
  for (size_t i = 0; i < older.recordings.size(); ++i) {
    const evidence::Recording& recording = older.recordings[i];
    if (recorded.contains({recording.step, recording.variant}) ||
        inputs.pipeline.find(recording.step) == nullptr)
      continue;
    kept.set(i);
    inputs.wishes.variant = recording.variant;
    if (!stale.contains(recording.variant)) stale[recording.variant] = select::staleness(inputs);
  }
  size_t at = draft.adopt(older, kept);
  for (const size_t index : kept.members()) {
    evidence::Recording& recording = draft.recordings[at++];
    const std::string& why = stale[recording.variant][index];
    if (!why.empty()) recording.spoil(evidence::Flaw::Stale, "it is not fresh: " + why);
    const auto drift = inputs.drifts.find(recording.commit);
    if (recording.made_time == 0 && drift != inputs.drifts.end())
      recording.made_time = drift->second.time;
    recording.commit = draft.commit;
  }

  const std::vector<evidence::KernelMap> given = draft.maps;
  for (size_t i = 0; i < older.maps.size(); ++i) {
    if (is_replaced(older.maps[i], given)) continue;
    evidence::KernelMap map = older.maps[i];
    map.problem = select::outdated(inputs, i);
    map.commit = draft.commit;
    draft.maps.push_back(std::move(map));
  }
}

}  // namespace whittle::collect
