#include "lang/cpp/language.h"

#include "lang/cpp/builds.h"
#include "lang/definitions.h"

namespace whittle::lang::cpp {
namespace {

Nature nature(std::string_view path) {
  return is_cpp(path) || is_other_compiled(path) ? Nature::Compiled : Nature::Data;
}

void compare(const Comparison& comparison, std::vector<FileImpact>& files) {
  HostFunctions host(comparison.evidence.facts);
  for (FileImpact& file : files) {
    add_build_impacts(comparison.evidence.maps, host, comparison.before.cache<OutlineCache>(),
                      comparison.after.cache<OutlineCache>(), comparison.options, file);
  }
}

Definitions own_definitions(Sources& sources, const std::string& path) {
  return definitions_in(sources.cache<OutlineCache>().get(path).outline, [](const Entity& entity) {
    return entity.role != Entity::Role::Prototype;
  });
}

}  // namespace

const Language kLanguage{nature, compare, nullptr, own_definitions};

}  // namespace whittle::lang::cpp
