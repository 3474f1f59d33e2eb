#include "plan/builds.h"

#include <fmt/core.h>

#include "lang/built.h"

namespace whittle::plan {
namespace {

using evidence::BuildMap;

// `index` is that of the evidence's map of the same target.
void add_difference(const BuildMap& was, const BuildMap& now, std::vector<lang::Touch> touches,
                    size_t index, select::BuildDiff& out) {
  for (lang::Touch& touch : touches) {
    touch.map = index;
    out.difference.touches.push_back(std::move(touch));
  }
  out.maps.set(index);
  for (const BuildMap* map : {&was, &now}) out.sources.insert(map->files.begin(), map->files.end());
}

// Throws Error with the reason why it cannot.
void add_comparison(const BuildMap& now, const std::vector<BuildMap>& others,
                    const evidence::Evidence& evidence, select::BuildDiff& out) {
  const auto alike = [&](const BuildMap& map) {
    return map.target == now.target && map.backend == now.backend;
  };
  if (!now.problem.empty()) throw Error("it is incomplete: " + now.problem);
  const auto was = std::find_if(evidence.maps.begin(), evidence.maps.end(), alike);
  if (was == evidence.maps.end()) throw Error("the evidence has no map of its target");
  if (std::ranges::count_if(evidence.maps, alike) > 1 || std::ranges::count_if(others, alike) > 1)
    throw Error("another map has the same target");
  if (!was->problem.empty()) throw Error("the evidence's map is incomplete: " + was->problem);
  if (was->fingerprints.empty() || now.fingerprints.empty())
    throw Error("one of the two maps does not describe the compiled code, as after --reuse");
  const evidence::Fingerprints before = evidence::unpack_fingerprints(was->fingerprints);
  const evidence::Fingerprints after = evidence::unpack_fingerprints(now.fingerprints);
  if (before.compilers != after.compilers)
    throw Error("it was built with another compiler than the evidence's");
  add_difference(*was, now, lang::touches_between(before, after, evidence.facts),
                 static_cast<size_t>(was - evidence.maps.begin()), out);
}

// Today's recording has also the work that the commit added, which no earlier one could have.
bool is_of_new_code(const lang::Touch& touch, const evidence::Fingerprints& before) {
  using evidence::Fact;
  return touch.fact == Fact::Launched ||
         (touch.fact == Fact::EnteredPatched && touch.name != "?") ||
         (touch.fact == Fact::Loaded &&
          !any(before.binaries, [&](auto& binary) { return binary.second.name == touch.subject; }));
}

}  // namespace

void compare_builds(const Strings& files, const std::string& head, select::Inputs& inputs,
                    Warnings& warnings) {
  const auto refuse = [&](const std::string& file, std::string_view why) {
    warnings.push_back(fmt::format("deciding from the sources, and not by {}: {}", file, why));
  };
  std::vector<BuildMap> maps;
  Strings names;
  for (const std::string& file : files) {
    try {
      maps.push_back(evidence::read_build_map(file));
      names.push_back(file);
    } catch (const Error& error) {
      refuse(file, error.what());
    }
  }
  select::BuildDiff build_diff;
  for (size_t i = 0; i < maps.size(); ++i) {
    try {
      if (maps[i].commit.size() < 7 || !head.starts_with(maps[i].commit))
        throw Error("it was made at another commit, " + maps[i].commit);
      if (!any(inputs.pipeline.steps, [](auto& step) { return !step.options.map.empty(); }))
        throw Error("no step says that it makes the build; give that one `whittle: {map: DIR}`");
      if (inputs.evidence == nullptr) throw Error("there is no evidence");
      add_comparison(maps[i], maps, *inputs.evidence, build_diff);
    } catch (const UntrustedDiff&) {
      throw;
    } catch (const Error& error) {
      refuse(names[i], error.what());
    }
  }
  if (!build_diff.maps.any()) return;
  inputs.change.build_diff = std::make_shared<const select::BuildDiff>(build_diff);
  // The comparison reaches back to the evidence's own build, so the drift has nothing to add.
  build_diff.difference.touches.clear();
  for (auto& [commit, drift] : inputs.drifts)
    drift.changes.build_diff = std::make_shared<const select::BuildDiff>(build_diff);
}

select::BuildDiff compare_past_builds(const BuildMap& was, const BuildMap& now,
                                      const evidence::Evidence& today) {
  const evidence::Fingerprints before = evidence::unpack_fingerprints(was.fingerprints);
  const evidence::Fingerprints after = evidence::unpack_fingerprints(now.fingerprints);
  std::vector<lang::Touch> touches = lang::touches_between(before, after, today.facts);
  for (lang::Touch& touch : lang::touches_between(after, before, today.facts)) {
    if (is_of_new_code(touch, before)) touches.push_back(std::move(touch));
  }
  select::BuildDiff out;
  add_difference(was, now, std::move(touches), 0, out);
  return out;
}

void compare_drift(const std::vector<BuildMap>& maps, select::Inputs& inputs) {
  auto build_diff = std::make_shared<select::BuildDiff>();
  for (const BuildMap& map : maps) {
    try {
      add_comparison(map, maps, *inputs.evidence, *build_diff);
    } catch (const Error&) {
      continue;  // the sources decide
    }
  }
  for (auto& [commit, drift] : inputs.drifts) {
    if (build_diff->maps.any()) drift.changes.build_diff = build_diff;
  }
}

}  // namespace whittle::plan
