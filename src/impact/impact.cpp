#include "impact/impact.h"

#include "base/path.h"
#include "impact/compiled.h"
#include "impact/python.h"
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

std::vector<FileImpact> analyse(const std::vector<Change>& changes, OutlineCache& before,
                                OutlineCache& after, const evidence::Evidence* evidence,
                                const Options& options) {
  std::vector<FileImpact> files;
  Strings paths;
  for (const Change& change : changes) {
    files.push_back({change});
    paths.push_back(change.path);
  }
  if (evidence == nullptr) return files;

  Strings modules;
  for (const Change& change : changes) {
    if (change.before == EntryKind::File && change.after == EntryKind::File &&
        !options.whole_files && source::language_of(change.path) == source::Language::Python)
      modules.push_back(change.path);
  }
  before.prepare(modules);
  after.prepare(modules);
  std::optional<NameIndex> names;
  const PythonReach::Index index = [&]() -> NameIndex& {
    return names ? *names : names.emplace(*evidence, options.drifted(), before, paths, after);
  };
  HostFunctions host(evidence->facts);
  for (FileImpact& file : files) {
    const Change& change = file.change;
    file.touches.push_back({.fact = Fact::Read, .subject = change.path, .detail = "read it"});
    if (change.before != change.after) touch_names((change.added() ? before : after).tree(), file);
    if (source::language_of(change.path) == source::Language::Python || change.hides_files())
      add_python_impact(*evidence, index, before, after, options, file);
    add_compiled_impact(evidence->maps, host, before, after, options, file);
  }
  return files;
}

}  // namespace whittle::impact
