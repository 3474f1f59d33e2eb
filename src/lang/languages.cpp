#include <array>

#include "base/path.h"
#include "lang/cpp/language.h"
#include "lang/language.h"
#include "lang/python/language.h"

namespace whittle::lang {
namespace {

using evidence::Fact;

constexpr std::array kLanguages{&python::kLanguage, &cpp::kLanguage};

// A file that comes or goes also changes what its folders hold, up to one that both sides have.
void touch_names(const Tree& other_side, FileImpact& file) {
  std::string_view path = file.change.path;
  do {
    file.touches.push_back({.fact = Fact::LookedFor,
                            .subject = std::string(path),
                            .detail = "looked for " + std::string(path)});
    const bool is_metadata = path.ends_with(".dist-info") || path.ends_with(".egg-info");
    path = parent_of(path);
    // To list the installed packages is recorded as a look for this name.
    if (is_metadata)
      file.touches.push_back({.fact = Fact::LookedFor,
                              .subject = join_path(path, ".dist-info"),
                              .detail = "listed the installed packages"});
    file.touches.push_back(
        {.fact = Fact::Listed,
         .subject = std::string(path),
         .detail = path.empty() ? "listed the root folder" : "listed " + std::string(path)});
  } while (other_side.kind(path) != EntryKind::Folder && !path.empty());
}

}  // namespace

FileKind file_kind_of(std::string_view path) {
  for (const Language* language : kLanguages) {
    if (const FileKind file_kind = language->file_kind_of(path); file_kind != FileKind::Data)
      return file_kind;
  }
  return FileKind::Data;
}

Bitmap touched_by(const evidence::StoredFacts& facts, const FileImpact& file) {
  Bitmap all;
  for (const Touch& touch : file.touches) {
    if (touch.unless_covered == 0 && !touch.map && touch.fact != Fact::ModulePackaged &&
        touch.fact != Fact::Read)
      all |=
          touch.recordings ? *touch.recordings : facts.who(touch.fact, touch.subject, touch.name);
  }
  return all;
}

Definitions definitions(Sources& sources, const std::string& path) {
  for (const Language* language : kLanguages) {
    if (language->definitions != nullptr && language->file_kind_of(path) != FileKind::Data)
      return language->definitions(sources, path);
  }
  return {};
}

StatementAt statement_at(Sources& sources, const std::string& path, int line) {
  for (const Language* language : kLanguages) {
    if (language->statement_at != nullptr && language->file_kind_of(path) != FileKind::Data)
      return language->statement_at(sources, path, line);
  }
  return {};
}

std::vector<FileImpact> analyse(const std::vector<Change>& changes, Sources& before, Sources& after,
                                const evidence::Evidence* evidence, const Options& options) {
  std::vector<FileImpact> files;
  files.reserve(changes.size());
  for (const Change& change : changes) files.push_back({change, file_kind_of(change.path)});
  if (evidence == nullptr) return files;
  for (FileImpact& file : files) {
    const Change& change = file.change;
    file.touches.push_back({.fact = Fact::Read, .subject = change.path, .detail = "read it"});
    if (change.before != change.after) touch_names((change.added() ? before : after).tree, file);
  }
  for (const Language* language : kLanguages)
    language->compare({*evidence, before, after, options}, files);
  return files;
}

void index(const Tree& tree, const Strings& paths, evidence::EvidenceBuilder& draft) {
  for (const Language* language : kLanguages) {
    if (language->index != nullptr) language->index(tree, paths, draft);
  }
}

}  // namespace whittle::lang
