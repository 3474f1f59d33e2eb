#include "lang/python/language.h"

#include "base/path.h"
#include "git/lines.h"
#include "lang/definitions.h"
#include "lang/python/edits.h"
#include "lang/python/pyproject.h"

namespace whittle::lang::python {
namespace {

// pytest will find it in a folder that it lists, and import it for all the process's tests.
void add_new_test_file(const Reach::Setting& setting, FileImpact& file) {
  const std::string_view name = name_of(file.change.path);
  if (!name.starts_with("test") && !name.ends_with("_test.py") && name != "conftest.py") return;
  Bitmap collectors;
  for (const Touch& touch : file.touches) {
    if (touch.fact == evidence::Fact::Listed)
      collectors |= setting.evidence.facts.who(touch.fact, touch.subject);
  }
  Reach reach(setting, file, setting.evidence.facts.recordings_in(collectors));
  if (name == "conftest.py") return reach.widen(kWholeFile, "its hooks may apply to any test");
  reach.loads(file.change.path);
}

// A function can tell its place in the file, so it changes when lines before its end come or go.
void add_moved_lines(const evidence::StoredFacts& facts, const Outline& before,
                     const Outline& after, FileImpact& file) {
  const Bitmap readers = facts.who(evidence::Fact::Trait, evidence::kReadLineNumber);
  if (!readers.any()) return;
  const std::vector<Hunk> hunks = git::changed_lines(*before.text, *after.text);
  const auto shift =
      std::ranges::find_if(hunks, [](auto& hunk) { return hunk.old_count != hunk.new_count; });
  if (shift == hunks.end()) return;
  const int first = shift->old_start + (shift->old_count == 0 ? 1 : 0);
  Bitmap who;
  for (const Entity& entity : before.entities) {
    if (entity.role == Entity::Role::Function && entity.last_line >= first)
      who |= facts.who(evidence::Fact::EnteredPython, file.change.path, qualified_name(entity));
  }
  if (!who.intersects(readers)) return;
  file.touches.push_back({.fact = evidence::Fact::EnteredPython,
                          .subject = file.change.path,
                          .detail = "read line numbers, and entered a function that may have moved",
                          .recordings = who & readers});
}

// A plug-in may hold what it stored for a file's tests, such as snapshots, against those that it
// has.
void add_removed_tests(const std::vector<Edit>& edits, const IndexedOutline& after,
                       FileImpact& file) {
  for (const auto& [kind, entity, was] : edits) {
    if (kind != Edit::Kind::Removed || entity->role != Entity::Role::Function || entity->nested ||
        !entity->name().starts_with("test") ||
        any(after.definitions_of(entity->name()),
            [&, &owners = entity->owners](auto* other) { return other->owners == owners; }))
      continue;
    return file.touches.push_back(
        {.fact = evidence::Fact::Collected,
         .subject = file.change.path,
         .detail = fmt::format("is in the file that lost {}", entity->name())});
  }
}

void add_impact(const Reach::Setting& setting, OutlineCache& before, OutlineCache& after,
                const Options& options, FileImpact& file) {
  const evidence::Evidence& evidence = setting.evidence;
  const std::string& path = file.change.path;
  Touch importers{.fact = evidence::Fact::Imported,
                  .subject = path,
                  .detail = "imported it",
                  .widening = kWholeFile};
  const bool both_sides =
      file.change.before == EntryKind::File && file.change.after == EntryKind::File;
  // To pack a module or report its coverage is to parse it, and no more.
  const auto touch_handlers = [&](bool still_parses) {
    file.touches.push_back(
        {.fact = still_parses ? evidence::Fact::ModulePackaged : evidence::Fact::Read,
         .subject = path,
         .detail = "packed or measured it",
         .recordings = evidence.facts.who(evidence::Fact::ModulePackaged, path)});
  };
  if (!both_sides || options.whole_files) {
    touch_handlers(false);
    if (file.change.added() && evidence.facts.has_tests()) add_new_test_file(setting, file);
    return file.touches.push_back(importers);
  }
  const IndexedOutline& old_side = before.get(path);
  const Outline& new_side = after.get(path).outline;
  if (options.hunks && old_side.outline.text && new_side.text)
    file.lines = git::changed_lines(*old_side.outline.text, *new_side.text);
  touch_handlers(new_side.failure.empty() && new_side.doubts == old_side.outline.doubts);
  Reach reach(setting, file);
  if (const std::string& failure =
          new_side.failure.empty() ? old_side.outline.failure : new_side.failure;
      !failure.empty())
    return reach.widen(kNotOutlined, "it cannot be outlined: " + failure);
  const std::vector<Edit> edits = edits_between(old_side.outline, new_side);
  judge_edits(setting, old_side, after, path, edits, reach);
  add_moved_lines(evidence.facts, old_side.outline, new_side, file);
  add_removed_tests(edits, after.get(path), file);
  if (edits.empty()) return;
  importers.detail += ", and its recording cannot tell which functions it runs now";
  importers.widening = kPythonByFile;
  importers.unless_covered = evidence::kPythonFunctions;
  file.touches.push_back(importers);
}

FileKind file_kind(std::string_view path) {
  return lower(extension_of(path)) == ".py" ? FileKind::Module : FileKind::Data;
}

void compare(const SourcePair& comparison, std::vector<FileImpact>& files) {
  auto& before = comparison.before.cache<OutlineCache>();
  auto& after = comparison.after.cache<OutlineCache>();
  const Options& options = comparison.options;
  Strings paths;
  Strings edited;
  for (const FileImpact& file : files) {
    const Change& change = file.change;
    paths.push_back(change.path);
    if (change.before == EntryKind::File && change.after == EntryKind::File &&
        !options.whole_files && file_kind(change.path) == FileKind::Module)
      edited.push_back(change.path);
  }
  before.prepare(edited);
  after.prepare(edited);
  std::optional<NameIndex> names;
  const Reach::Index index = [&]() -> NameIndex& {
    return names ? *names
                 : names.emplace(comparison.evidence, options.drifted(), before, paths, after);
  };
  Resolver old_names(index, before, paths);
  Resolver new_names(index, after, paths);
  const Reach::Setting setting{comparison.evidence, index,        old_names,
                               new_names,           options.pure, options.exhaustive};
  for (FileImpact& file : files) {
    if (name_of(file.change.path) == "pyproject.toml") add_pyproject_impact(comparison, file);
    if (file_kind(file.change.path) == FileKind::Module || file.change.hides_files())
      add_impact(setting, before, after, options, file);
  }
}

void index_names(const Tree& tree, const Strings& paths, evidence::EvidenceBuilder& draft) {
  draft.names = build_name_index(tree, paths, draft.facts);
}

Definitions own_definitions(Sources& sources, const std::string& path) {
  return definitions_in(sources.cache<OutlineCache>().get(path).outline,
                        [](const Entity& entity) { return entity.role != Entity::Role::Import; });
}

}  // namespace

const Language kLanguage{file_kind, compare, index_names, own_definitions};

}  // namespace whittle::lang::python
