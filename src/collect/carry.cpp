#include "collect/carry.h"

#include <algorithm>

#include "select/freshness.h"
#include "select/witness.h"

namespace whittle::collect {
namespace {

// Why a map no longer describes the build; "" if it does.
std::string outdated(const select::Inputs& inputs, size_t index) {
  const evidence::KernelMap& map = inputs.evidence->maps[index];
  const auto drift = inputs.drifts.find(map.commit);
  if (!map.problem.empty()) return map.problem;
  if (drift == inputs.drifts.end()) return "its commit is not in the clone";
  const select::Span& span = drift->second.span;
  for (const lang::FileImpact& file : span.files) {
    const Change& change = file.change;
    const bool ignored = inputs.config.ignores(change.path);
    const bool feeds_image =
        std::any_of(span.images.begin(), span.images.end(), [&](const auto& image) {
          const auto input = image->input(change);
          return input && (input->named ||
                           !(ignored || image->spec().payload.match(change.path) != nullptr));
        });
    // A build that finds its sources by wildcard takes up a new one unasked.
    const bool new_source = change.added() && file.nature == lang::Nature::Compiled;
    if (feeds_image || new_source || span.config_files.contains(change.path) ||
        inputs.config.run_all.names(change) != nullptr ||
        std::any_of(file.builds.begin(), file.builds.end(),
                    [&](auto& build) { return build.map == index; })) {
      return change.path + " changed since it was made";
    }
  }
  return "";
}

}  // namespace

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
    inputs.variant = recording.variant;
    if (!stale.contains(recording.variant)) stale[recording.variant] = select::staleness(inputs);
  }
  size_t at = draft.adopt(older, kept);
  for (const size_t index : kept.members()) {
    evidence::Recording& recording = draft.recordings[at++];
    const std::string& why = stale[recording.variant][index];
    if (recording.problem.empty() && !why.empty()) recording.problem = "it is not fresh: " + why;
    const auto drift = inputs.drifts.find(recording.commit);
    if (recording.made_time == 0 && drift != inputs.drifts.end())
      recording.made_time = drift->second.time;
    recording.commit = draft.commit;
  }

  const size_t given = draft.maps.size();
  for (size_t i = 0; i < older.maps.size(); ++i) {
    evidence::KernelMap map = older.maps[i];
    // A build that failed to map does not know its back end.
    const auto replaces = [&](const evidence::KernelMap& newer) {
      return newer.target == map.target && (newer.backend == map.backend || !map.target.empty() ||
                                            (map.backend == "none" && !map.problem.empty()));
    };
    if (std::any_of(draft.maps.begin(), draft.maps.begin() + static_cast<std::ptrdiff_t>(given),
                    replaces))
      continue;
    map.problem = outdated(inputs, i);
    map.commit = draft.commit;
    draft.maps.push_back(std::move(map));
  }
}

}  // namespace whittle::collect
