#include "select/rebuilt.h"

#include "base/path.h"

namespace whittle::select {

using evidence::Fact;

Comparison::Comparison(const Inputs& inputs, const Rebuilt& rebuilt, const Witness& witness)
    : in_(inputs), rebuilt_(rebuilt), witness_(witness) {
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
      compared += maps[map].target == steps[i].target && rebuilt.maps.test(map) ? 1 : 0;
    }
    // Nothing says which map is whose, so each step of the target that makes one must have it.
    if (own > 0 && own == compared && own >= by_target[steps[i].target]) builders.set(i);
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!builders.test(i) && steps[i].order.producers.intersects(builders) && can_decide(i))
      decided.set(i);
  }
}

bool Comparison::can_decide(size_t step) const {
  const OwnRecording& own = witness_.own(step);
  if (!own.covers(evidence::kFiles)) return false;
  const auto& maps = in_.evidence->maps;
  bool served = false;
  for (size_t map = 0; map < maps.size(); ++map) {
    if (!witness_.serves(map, step)) continue;
    const uint32_t kernels = evidence::kernels_of(maps[map].backend);
    if (!rebuilt_.maps.test(map) || !witness_.trusted(map) ||
        maps[map].commit != own.recording->commit ||
        (kernels != 0 && (!own.covers(kernels) || (own.recording->launched & ~kernels) != 0)))
      return false;
    served = true;
  }
  return served;
}

bool Comparison::covers(const lang::FileImpact& file) const {
  const std::string& path = file.change.path;
  return file.nature == lang::Nature::Compiled || rebuilt_.sources.contains(path) ||
         replaces_rule(file) || any(builders.members(), [&](size_t step) {
           return witness_.saw(step, Fact::Read, path) || witness_.saw(step, Fact::Imported, path);
         });
}

bool Comparison::replaces_rule(const lang::FileImpact& file) const {
  const std::string& path = file.change.path;
  return is_one_of(whittle::name_of(path),
                   "CMakeLists.txt CMakePresets.json Makefile meson.build meson.options "
                   "meson_options.txt") ||
         path.ends_with(".cmake");
}

bool Comparison::uses_builds(size_t step) const {
  return any(rebuilt_.maps.members(), [&](size_t map) { return witness_.uses_build(map, step); });
}

lang::FileImpact Comparison::without_guesses(lang::FileImpact file) const {
  std::erase_if(file.touches, [&](const lang::Touch& touch) {
    return touch.map && rebuilt_.maps.test(*touch.map);
  });
  std::erase_if(file.builds,
                [&](const lang::BuildImpact& build) { return rebuilt_.maps.test(build.map); });
  return file;
}

}  // namespace whittle::select
