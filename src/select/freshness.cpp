#include "select/freshness.h"

#include <fmt/core.h>

#include <algorithm>

#include "select/evaluate.h"

namespace whittle::select {

std::string expiry(const Inputs& inputs, const std::string& commit, int64_t time) {
  const auto drift = inputs.drifts.find(commit);
  if (drift == inputs.drifts.end()) return "its commit is not in the clone, or cannot be compared";
  const int64_t age = std::max(std::abs(inputs.base_time - drift->second.time),
                               time != 0 ? std::abs(inputs.base_time - time) : 0);
  const int days = inputs.config.evidence.max_days;
  return age > int64_t{days} * 24 * 60 * 60
             ? fmt::format("it was made over {} days from the base", days)
             : "";
}

std::string outdated(const Inputs& inputs, size_t index) {
  const evidence::KernelMap& map = inputs.evidence->maps[index];
  const auto drift = inputs.drifts.find(map.commit);
  if (!map.problem.empty()) return map.problem;
  if (drift == inputs.drifts.end()) return "its commit is not in the clone";
  const ChangeSet& changes = drift->second.changes;
  for (const lang::FileImpact& file : changes.files) {
    const Change& change = file.change;
    const bool ignored = inputs.config.ignores(change.path);
    const bool feeds_image = any(changes.images, [&](const auto& image) {
      const auto input = image->input(change);
      return input &&
             (input->named || !(ignored || image->spec().payload.match(change.path) != nullptr));
    });
    const auto use = changes.ci_uses.find(change.path);
    // A build that finds its sources by wildcard takes up a new one unasked.
    const bool new_source = change.added() && file.nature == lang::Nature::Compiled;
    if (feeds_image || new_source || changes.config_files.contains(change.path) ||
        (use != changes.ci_uses.end() && use->second.kind == CiScriptUse::Kind::Certain) ||
        inputs.config.run_all.names(change) != nullptr ||
        any(file.builds, [&](auto& build) { return build.map == index; })) {
      return change.path + " changed since it was made";
    }
  }
  return "";
}

Strings staleness(const Inputs& inputs) {
  if (inputs.evidence == nullptr) return {};
  const auto& recordings = inputs.evidence->recordings;
  Strings stale;
  for (const auto& recording : recordings)
    stale.push_back(expiry(inputs, recording.commit, recording.made_time));
  for (const auto& [commit, drift] : inputs.drifts) {
    if (drift.changes.empty()) continue;
    Strings meanwhile = stale;
    for (size_t i = 0; i < recordings.size(); ++i) {
      if (recordings[i].commit != commit) meanwhile[i] = "it is of another commit";
    }
    const StepRecordings recorded(inputs, meanwhile);
    const StepResults results =
        evaluate(inputs, drift.changes, recorded, inputs.config.evidence.lenient);
    for (size_t i = 0; i < recordings.size(); ++i) {
      const auto step = inputs.pipeline.index.find(recordings[i].step);
      if (!meanwhile[i].empty() || step == inputs.pipeline.index.end() ||
          results.skip(step->second))
        continue;
      const Reason reason = results.reasons(step->second).front();
      stale[i] = reason.path.empty() ? reason.detail : reason.path + " changed since";
    }
  }
  return stale;
}

}  // namespace whittle::select
