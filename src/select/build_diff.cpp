// Reading a changed source or build file only gives a guess at what it does to a binary. Comparing
// the pull request's build with main's shows it. This file finds the steps for which that
// comparison is enough, so that the guesses can be dropped for them.
//
// A comment in CMakeLists.txt changes, which would run everything. `build` made the only mapped
// build, and no function of it differs. `unit` comes after `build`, and its recording watched files
// and kernels at the map's commit. So the comparison decides `unit`, which is skipped.
#include "select/build_diff.h"

namespace whittle::select {

using evidence::Fact;

BuildDiffScope::BuildDiffScope(const Inputs& inputs, const BuildDiff& build_diff,
                               const StepRecordings& recorded)
    : in_(inputs), build_diff_(build_diff), recorded_(recorded) {
  const auto& steps = inputs.pipeline.steps;
  const auto& maps = inputs.evidence->maps;
  std::map<std::string_view, size_t> by_target;
  for (const pipeline::Step& step : steps)
    by_target[step.target] += step.options.map.empty() ? 0 : 1;
  for (size_t i = 0; i < steps.size(); ++i) {
    size_t own = 0;
    size_t compared = 0;
    for (size_t map = 0; map < maps.size() && !steps[i].options.map.empty(); ++map) {
      own += maps[map].target == steps[i].target ? 1 : 0;
      compared += maps[map].target == steps[i].target && build_diff.maps.test(map) ? 1 : 0;
    }
    if (own > 0 && !first_of({{Rule::BuilderNotCompared, compared < own},
                              {Rule::BuilderWithoutMap, own < by_target[steps[i].target]}}))
      builders.set(i);
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!builders.test(i) && steps[i].order.producers.intersects(builders) && can_decide(i))
      decided.set(i);
  }
}

bool BuildDiffScope::can_decide(size_t step) const {
  const OwnRecording& own = recorded_.own(step);
  if (applies(Rule::DiffWithoutFiles, !own.covers(evidence::kFiles))) return false;
  const auto& maps = in_.evidence->maps;
  bool served = false;
  for (size_t map = 0; map < maps.size(); ++map) {
    if (!recorded_.serves(map, step)) continue;
    const uint32_t kernels = evidence::kernels_of(maps[map].backend);
    if (first_of({{Rule::DiffLacksBuild, !build_diff_.maps.test(map)},
                  {Rule::DiffOfUntrustedMap, !recorded_.trusted(map)},
                  {Rule::DiffOfOtherCommit, maps[map].commit != own.recording->commit},
                  {Rule::DiffWithoutKernels, kernels != 0 && !own.covers(kernels)},
                  {Rule::DiffOfOtherBackend,
                   kernels != 0 && (own.recording->launched & ~kernels) != 0}}))
      return false;
    served = true;
  }
  return !applies(Rule::DiffOfOtherTarget, !served);
}

bool BuildDiffScope::covers(const lang::FileImpact& file) const {
  const std::string& path = file.change.path;
  // Who looked for a file in a new one has no record of the submodule itself.
  const bool is_submodule =
      file.change.before == EntryKind::Submodule && file.change.after == EntryKind::Submodule;
  return file.file_kind == lang::FileKind::Compiled || is_submodule ||
         build_diff_.sources.contains(path) || replaces_rule(file) ||
         any(builders.members(), [&](size_t step) {
           return recorded_.saw(step, Fact::Read, path) ||
                  recorded_.saw(step, Fact::Imported, path);
         });
}

bool BuildDiffScope::replaces_rule(const lang::FileImpact& file) const {
  return in_.config.build_files.match(file.change.path) != nullptr;
}

bool BuildDiffScope::uses_builds(size_t step) const {
  return any(build_diff_.maps.members(),
             [&](size_t map) { return recorded_.uses_build(map, step); });
}

lang::FileImpact BuildDiffScope::without_guesses(lang::FileImpact file) const {
  std::erase_if(file.touches, [&](const lang::Touch& touch) {
    return touch.map && build_diff_.maps.test(*touch.map);
  });
  std::erase_if(file.builds,
                [&](const lang::BuildImpact& build) { return build_diff_.maps.test(build.map); });
  return file;
}

}  // namespace whittle::select
