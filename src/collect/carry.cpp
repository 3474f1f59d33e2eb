#include "collect/carry.h"

#include "collect/carry_tests.h"
#include "select/freshness.h"

namespace whittle::collect {
namespace {

// Each recording is judged as one of its own variant.
std::vector<select::Freshness> fresh_tests_of_all(select::Inputs inputs) {
  const auto& recordings = inputs.evidence->recordings;
  std::vector<select::Freshness> all(recordings.size());
  std::map<std::string, std::vector<select::Freshness>> by_variant;
  for (size_t i = 0; i < recordings.size(); ++i) {
    if (!recordings[i].suite) continue;
    inputs.request.variant = recordings[i].variant;
    if (!by_variant.contains(recordings[i].variant))
      by_variant[recordings[i].variant] = select::freshness(inputs, select::Subject::Tests);
    all[i] = by_variant[recordings[i].variant][i];
  }
  return all;
}

void forget_touched(const select::Freshness& fresh, evidence::Suite& suite) {
  if (suite.problem.empty()) suite.problem = fresh.problem;
  for (size_t i = 0; i < suite.tests.size(); ++i) suite.tests[i].passed = fresh.tests.test(i);
}

}  // namespace

bool is_replaced(const evidence::BuildMap& map, const std::vector<evidence::BuildMap>& newer) {
  return any(newer, [&](const evidence::BuildMap& other) {
    // A build that failed to map does not know its back end.
    return other.target == map.target && (other.backend == map.backend || !map.target.empty() ||
                                          (map.backend == "none" && !map.problem.empty()));
  });
}

void carry_forward(select::Inputs inputs, const LeftOut& left_out,
                   evidence::EvidenceBuilder& draft) {
  const evidence::Evidence& older = *inputs.evidence;
  const std::vector<select::Freshness> fresh = fresh_tests_of_all(inputs);
  carry_tests(&older, fresh, left_out, draft);
  std::set<std::pair<std::string, std::string>> recorded;
  for (const evidence::Recording& recording : draft.recordings)
    recorded.emplace(recording.step, recording.variant);

  std::map<std::string, std::vector<select::Freshness>> of_steps;  // by variant
  Bitmap kept;
  for (size_t i = 0; i < older.recordings.size(); ++i) {
    const evidence::Recording& recording = older.recordings[i];
    if (recorded.contains({recording.step, recording.variant}) ||
        inputs.pipeline.find(recording.step) == nullptr)
      continue;
    kept.set(i);
    inputs.request.variant = recording.variant;
    if (!of_steps.contains(recording.variant))
      of_steps[recording.variant] = select::freshness(inputs, select::Subject::Steps);
  }
  // Another build may inline other code, so that what was entered once no longer says what is run.
  bool entries_hold = true;
  for (size_t i = 0; i < older.maps.size(); ++i) {
    const auto drift = inputs.drifts.find(older.maps[i].commit);
    const bool compared = drift != inputs.drifts.end() && drift->second.changes.build_diff &&
                          drift->second.changes.build_diff->maps.test(i);
    entries_hold = entries_hold && (compared || select::outdated(inputs, i).empty());
  }
  const uint32_t lost = entries_hold ? 0 : uint32_t{evidence::kHostEntries};
  for (const auto& [index, tests] : left_out) draft.recordings[index].covers &= ~lost;
  size_t at = draft.adopt(older, kept);
  for (const size_t index : kept.members()) {
    evidence::Recording& recording = draft.recordings[at++];
    const select::Freshness& of_step = of_steps[recording.variant][index];
    // It stays of its own commit, so that each pull request can tell how it has drifted.
    const bool stays =
        fresh[index].bounded.any() ||
        (recording.problem.empty() && !of_step.problem.empty() && of_step.is_bounded);
    if (!stays && !of_step.problem.empty())
      recording.mark_unusable(evidence::UnusableReason::Stale,
                              "it is not fresh: " + of_step.problem);
    if (!stays && recording.suite) forget_touched(fresh[index], *recording.suite);
    const auto drift = inputs.drifts.find(recording.commit);
    if (recording.made_time == 0 && drift != inputs.drifts.end())
      recording.made_time = drift->second.time;
    recording.commit = !stays                      ? draft.commit
                       : recording.made_at.empty() ? recording.commit
                                                   : recording.made_at;
    recording.covers &= ~lost;
  }

  Bitmap unreplaced;
  for (size_t i = 0; i < older.maps.size(); ++i) {
    if (!is_replaced(older.maps[i], draft.maps)) unreplaced.set(i);
  }
  for (const size_t i : unreplaced.members()) {
    evidence::BuildMap map = older.maps[i];
    map.problem = select::outdated(inputs, i);
    map.commit = draft.commit;
    draft.maps.push_back(std::move(map));
  }
}

}  // namespace whittle::collect
