#include "impact/impact.h"

#include "base/path.h"
#include "impact/compiled.h"
#include "source/language.h"

namespace whittle::impact {
namespace {

using evidence::Fact;

// A file that comes or goes also changes what its folders hold, up to one that both sides have.
void touch_names(const Tree& other_side, FileImpact& file) {
  std::string_view path = file.change.path;
  do {
    file.touches.push_back({.fact = Fact::Sought,
                            .subject = std::string(path),
                            .detail = "looked for " + std::string(path)});
    path = parent_of(path);
    file.touches.push_back(
        {.fact = Fact::Listed,
         .subject = std::string(path),
         .detail = path.empty() ? "listed the root folder" : "listed " + std::string(path)});
  } while (other_side.kind(path) != EntryKind::Folder && !path.empty());
}

}  // namespace

std::vector<FileImpact> analyse(const std::vector<Change>& changes, const Tree& before,
                                const Tree& after, const evidence::Evidence* evidence) {
  std::vector<FileImpact> files;
  files.reserve(changes.size());
  OutlineCache outlines(before);
  for (const Change& change : changes) {
    FileImpact& file = files.emplace_back(FileImpact{change});
    if (evidence == nullptr) continue;
    file.touches.push_back({.fact = Fact::Read, .subject = change.path, .detail = "read it"});
    if (change.before != change.after) touch_names(change.added() ? before : after, file);
    if (source::language_of(change.path) == source::Language::Python || change.hides_files()) {
      file.touches.push_back(
          {.fact = Fact::Imported, .subject = change.path, .detail = "imported it"});
    }
    add_compiled_impact(evidence->maps, outlines, after, file);
  }
  return files;
}

}  // namespace whittle::impact
