#include "lang/cpp/language.h"

#include "base/path.h"
#include "lang/cpp/builds.h"
#include "lang/definitions.h"

namespace whittle::lang::cpp {
namespace {

// Other languages are named only so that a comparison of builds covers them, and a new file of one
// dates the map. One that is missing here is doubted like any file that no rule knows.
FileKind file_kind(std::string_view path) {
  return is_cpp(path) ||
                 is_one_of(
                     lower(extension_of(path)),
                     ".rs .go .s .asm .f .f90 .m .mm .cl .metal .ptx .pyx .pxd .java .kt .scala "
                     ".cs .swift .zig .cppm .ixx .proto .comp .glsl .hlsl .wgsl")
             ? FileKind::Compiled
             : FileKind::Data;
}

void compare(const SourcePair& comparison, std::vector<FileImpact>& files) {
  add_build_impacts(comparison.evidence, comparison.before.cache<OutlineCache>(),
                    comparison.after.cache<OutlineCache>(), comparison.options, files);
}

Definitions own_definitions(Sources& sources, const std::string& path) {
  return definitions_in(sources.cache<OutlineCache>().get(path).outline, [](const Entity& entity) {
    return entity.role != Entity::Role::Prototype;
  });
}

}  // namespace

const Language kLanguage{file_kind, compare, nullptr, own_definitions};

}  // namespace whittle::lang::cpp
