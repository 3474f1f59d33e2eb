#include "lang/cpp/language.h"

#include "lang/cpp/builds.h"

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

}  // namespace

const Language kLanguage{nature, compare};

}  // namespace whittle::lang::cpp
