#include "lang/python/language.h"

#include "base/path.h"
#include "git/lines.h"
#include "lang/definitions.h"
#include "lang/python/bounds.h"
#include "lang/python/edits.h"
#include "lang/python/pins.h"
#include "lang/python/pyproject.h"
#include "lang/python/statement_ids.h"
#include "lang/python/tables.h"

namespace whittle::lang::python {
namespace {

// pytest will find it in a folder that it lists, and import it for all the process's tests.
void add_new_test_file(const Impact::Setting& setting, FileImpact& file) {
  if (!is_test_file(file.change.path)) return;
  Impact impact(setting, file,
                collectors_of(setting.evidence.facts, setting.before.tree(), file.change.path));
  if (name_of(file.change.path) == "conftest.py")
    return impact.widen(kWholeFile, "its hooks may apply to any test");
  impact.loads(file.change.path);
  impact.finish();
}

void add_recorded_module(const Impact::Setting& setting, FileImpact& file) {
  const std::string& path = file.change.path;
  Impact impact(setting, file);
  if (name_of(path) == "conftest.py")
    return impact.widen(kWholeFile, "its hooks may apply to any test");
  impact.may_raise(kWholeFile, "it is new");
  impact.loads(path);
  for (const Entity& entity : setting.after.outline(path).outline.entities) {
    if (entity.owners.empty() && entity.loads.module.empty() && !entity.names.empty() &&
        entity.name() != "__doc__")
      impact.follow(entity.name(), Depth::Altered);
  }
}

// A function can tell its place in the file, so it changes when lines before its end come or go.
void add_moved_lines(const evidence::StoredFacts& facts, const Outline& before,
                     const Outline& after, FileImpact& file) {
  const Bitmap readers = facts.who(evidence::Fact::Trait, evidence::kReadLineNumber);
  const auto is_read = [&](auto& function) { return facts.who(function).intersects(readers); };
  if (!any(facts.names(evidence::Fact::EnteredPython, file.change.path), is_read)) return;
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

// The tests of this function or class.
Bitmap tests_in(const evidence::StoredFacts& facts, const std::string& path, const Entity& entity) {
  const std::string name = qualified_name(entity);
  if (entity.nested || (entity.role != Entity::Role::Class && !entity.name().starts_with("test")))
    return {};
  Bitmap found;
  for (const auto& entered : facts.names(evidence::Fact::EnteredPython, path)) {
    if (entered.name == name || entered.name.starts_with(name + ".test"))
      found |= facts.who(entered);
  }
  return found;
}

bool leaves_state(const evidence::Evidence& evidence, const Bitmap& tests) {
  for (size_t recording = 0; tests.any() && recording < evidence.recordings.size(); ++recording) {
    const auto [first, end] = evidence.facts.bits_of_tests(recording);
    for (const size_t test : (tests & Bitmap::range(first, end)).members()) {
      if (evidence.recordings[recording].suite->tests[test - first].leaves !=
          evidence::Leaves::Nothing)
        return true;
    }
  }
  return false;
}

// True if some definition that came before this one no longer does.
bool has_moved_up(const Outline& before, const Outline& after, const Entity& entity) {
  const std::string name = qualified_name(entity);
  const auto earlier = [&](const Outline& outline) {
    std::set<std::string> names;
    for (const Entity& other : outline.entities) {
      if (other.nested ||
          (other.role != Entity::Role::Function && other.role != Entity::Role::Class))
        continue;
      if (qualified_name(other) == name) break;
      names.insert(qualified_name(other));
    }
    return names;
  };
  return !std::ranges::includes(earlier(after), earlier(before));
}

// A test that is gone, has moved or has other decorators matters to others in ways that no job can
// see. It may no longer set a variable for the later ones, or leave its state before an earlier
// one. And a plug-in may hold what it stored for a file's tests, such as snapshots, against those
// it has.
void add_removed_tests(const evidence::Evidence& evidence, const std::vector<Edit>& edits,
                       const Outline& before, const IndexedOutline& after, FileImpact& file) {
  const evidence::StoredFacts& facts = evidence.facts;
  const std::string& path = file.change.path;
  std::string why;
  for (const auto& [kind, was, unused] : edits) {
    if (kind != Edit::Kind::Removed || was->nested) continue;
    const Bitmap tests = tests_in(facts, path, *was);
    const Bitmap setting_up = tests & facts.who(evidence::Fact::Trait, evidence::kLeftValue);
    const bool is_lost =
        was->role == Entity::Role::Function && was->name().starts_with("test") &&
        !any(after.definitions_of(was->name()),
             [&, &owners = was->owners](auto* is) { return is->owners == owners; });
    if (why.empty() &&
        (is_lost || (leaves_state(evidence, tests) && has_moved_up(before, after.outline, *was))))
      why = fmt::format("{} {}", is_lost ? "lost" : "moved", was->name());
    if (setting_up.subset_of(facts.recordings_in(setting_up))) continue;
    file.touches.push_back({.fact = evidence::Fact::Imported,
                            .subject = path,
                            .detail = fmt::format("may depend on what {} set", was->name()),
                            .recordings = facts.with_all_tests(setting_up),
                            .widening = kUnknownEffect});
  }
  if (why.empty()) return;
  // Those of other files may have imported this one.
  Bitmap own = facts.recordings_in(facts.who(evidence::Fact::Collected, path));
  for (const auto& entered : facts.names(evidence::Fact::EnteredPython, path)) {
    if (entered.name.substr(entered.name.rfind('.') + 1).starts_with("test"))
      own |= facts.who(entered);
  }
  file.touches.push_back({.fact = evidence::Fact::Collected,
                          .subject = path,
                          .detail = "is in the file that " + why,
                          .recordings = own & facts.who(evidence::Fact::Collected, path)});
}

// Comments and all, of the definitions with that name, or else of the nearest around it.
std::string source_of(const Outline& outline, std::string_view name) {
  SourceLines lines(outline);
  for (; !name.empty(); name = name.substr(0, name.rfind('.') == name.npos ? 0 : name.rfind('.'))) {
    std::string text;
    for (const Entity& entity : outline.entities) {
      if (entity.names.empty() || !name.ends_with(entity.name()) || qualified_name(entity) != name)
        continue;
      text += lines.of(entity);
    }
    if (!text.empty()) return text;
  }
  return *outline.text;
}

void add_source_readers(const evidence::StoredFacts& facts, const std::string& path,
                        const Outline& before, const Outline& after, Impact& impact) {
  for (const auto& read : facts.names(evidence::Fact::SourceRead, path)) {
    const std::string name(read.name);
    if (source_of(before, name) != source_of(after, name))
      impact.users(evidence::Fact::SourceRead, name, "read the source of " + name);
  }
}

bool can_only_raise(const Impact::Setting& setting, const std::vector<Edit>& edits,
                    const FileImpact& file) {
  const std::string& path = file.change.path;
  const auto is_harmless = [&](const Edit& edit) {
    const Entity& entity = *edit.entity;
    if (edit.is_inside_function()) return true;
    return entity.owners.empty() && entity.loads.module.empty() &&
           (entity.role == Entity::Role::Constant || entity.role == Entity::Role::Opaque) &&
           only_makes_data(edit.kind == Edit::Kind::Removed ? setting.before : setting.after, path,
                           entity);
  };
  // An edit of a test's file may add a test.
  return file.may_raise == Strings{path} && file.widened.code.empty() &&
         !setting.evidence.facts.who(evidence::Fact::Collected, path).any() &&
         std::ranges::all_of(edits, is_harmless) &&
         !may_fail_unseen(setting.index(), setting.after, path);
}

void add_impact(const Impact::Setting& setting, OutlineCache& before, OutlineCache& after,
                const Options& options, FileImpact& file) {
  const evidence::Evidence& evidence = setting.evidence;
  const std::string& path = file.change.path;
  Touch importers{.fact = evidence::Fact::Imported,
                  .subject = path,
                  .detail = "imported it",
                  .widening = kWholeFile};
  for (const std::string& old :
       setting.gains != nullptr ? setting.gains->replaced_by(path) : Strings()) {
    file.touches.push_back(importers);
    file.touches.back().subject = old;
    file.touches.back().detail = "imported " + old + ", whose place it has taken";
  }
  const bool both_sides =
      file.change.before == EntryKind::File && file.change.after == EntryKind::File;
  // To pack a module or report its coverage is to parse it, and no more.
  const auto touch_handlers = [&](bool still_parses) {
    file.touches.push_back(
        {.fact = still_parses ? evidence::Fact::ModulePackaged : evidence::Fact::Read,
         .subject = path,
         .detail = "packaged it, or reported its coverage",
         .recordings = evidence.facts.who(evidence::Fact::ModulePackaged, path)});
  };
  // An estimate judges a past commit by a later recording, which found the file where the commit
  // puts it. Each of its definitions is then as new.
  const bool found_since = file.change.added() && file.change.after == EntryKind::File &&
                           evidence.facts.who(evidence::Fact::Imported, path).any();
  if (found_since && !options.whole_files && evidence.facts.has_tests())
    return add_recorded_module(setting, file);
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
  Impact impact(setting, file);
  if (const std::string& failure =
          new_side.failure.empty() ? old_side.outline.failure : new_side.failure;
      !failure.empty())
    return impact.widen(kNotOutlined, "it cannot be parsed: " + failure);
  const std::vector<Edit> edits = edits_between(old_side.outline, new_side);
  judge_edits(setting, old_side, after, path, edits, impact);
  add_source_readers(evidence.facts, path, old_side.outline, new_side, impact);
  impact.finish();
  file.can_only_raise = new_side.doubts == old_side.outline.doubts && !impact.ran_statements() &&
                        can_only_raise(setting, edits, file);
  add_moved_lines(evidence.facts, old_side.outline, new_side, file);
  add_removed_tests(evidence, edits, old_side.outline, after.get(path), file);
  if (edits.empty()) return;
  importers.detail += ", and its recording cannot tell which functions it runs now";
  importers.widening = kPythonByFile;
  importers.unless_covered = evidence::kPythonFunctions;
  file.touches.push_back(importers);
  for (const std::string& subject : {path, std::string()}) {
    file.touches.push_back({.fact = evidence::Fact::Unwatched,
                            .subject = subject,
                            .detail = "ran it in a Python whose functions cannot be recorded",
                            .recordings = evidence.facts.who(evidence::Fact::Unwatched, subject) &
                                          evidence.facts.who(evidence::Fact::Imported, path),
                            .widening = kPythonByFile});
  }
  if (!evidence.facts.has_tests() || std::ranges::all_of(edits, &Edit::is_inside_function)) return;
  importers.detail = "imported it, and its recording is too old to tell what an import did";
  importers.unless_covered = evidence::kPythonStatements;
  file.touches.push_back(importers);
}

FileKind file_kind(std::string_view path) {
  return lower(extension_of(path)) == ".py" ? FileKind::Module : FileKind::Data;
}

std::optional<Gains> gains_of(const SourcePair& comparison) {
  if (comparison.options.pasts.empty()) return std::nullopt;
  std::vector<Gains::Past> pasts;
  for (const auto& [sources, paths] : comparison.options.pasts)
    pasts.push_back({sources.cache<OutlineCache>(), paths});
  return std::make_optional<Gains>(comparison.evidence.facts, pasts,
                                   comparison.before.cache<OutlineCache>());
}

void add_new_readers(const Impact::Setting& setting, FileImpact& file) {
  const std::string_view name = name_of(file.change.path);
  Impact impact(setting, file, Bitmap::range(0, setting.evidence.recordings.size()));
  for (const std::string& key : keys_of_file(file.change.path, false)) impact.gained(key, name);
}

// True if it is not worth finding which of the module's other importers an edit spares.
bool is_nearly_all(const evidence::Evidence& evidence, const std::string& module,
                   const Bitmap& touched) {
  Bitmap users = evidence.facts.who(evidence::Fact::Imported, module);
  users |= evidence.facts.who(evidence::Fact::ModulePackaged, module);
  const Bitmap rest = users - touched;
  // A table of launches does not say who imported a kernel's module.
  return !evidence.facts.recordings_in(rest).any() && rest.count() * 10 <= users.count() &&
         !any(evidence.recordings, [](auto& it) { return (it.covers & evidence::kFiles) == 0; });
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
  const Impact::Index index = [&]() -> NameIndex& {
    return names ? *names
                 : names.emplace(comparison.evidence, options.drifted(), before, paths, after);
  };
  Resolver old_names(index, before, paths);
  Resolver new_names(index, after, paths);
  const std::optional<Gains> gains = gains_of(comparison);
  const Impact::Setting setting{comparison.evidence, index,   old_names,
                                new_names,           options, gains ? &*gains : nullptr};
  const evidence::StoredFacts& facts = comparison.evidence.facts;
  Bitmap touched;
  for (FileImpact& file : files) {
    const std::string& path = file.change.path;
    file.holds_tests = file.file_kind == FileKind::Module && is_test_file(path);
    if (options.is_drift && has(edited, path) &&
        is_nearly_all(comparison.evidence, path, touched)) {
      file.is_followed = !facts.who(evidence::Fact::Imported, path).any();
      file.touches.push_back(
          {.fact = evidence::Fact::Imported, .subject = path, .detail = "imported it"});
      continue;
    }
    if (name_of(file.change.path) == "pyproject.toml") add_pyproject_impact(comparison, file);
    add_pins_impact(comparison, file);
    if (file_kind(file.change.path) == FileKind::Module || file.change.hides_files()) {
      add_impact(setting, before, after, options, file);
    } else if (gains) {
      add_new_readers(setting, file);
    }
    if (options.is_drift) touched |= touched_by(facts, file);
  }
  if (gains) add_bounds(setting, files);
}

void index_names(const Tree& tree, const Strings& paths, evidence::EvidenceBuilder& draft) {
  draft.names = build_name_index(tree, paths, draft.facts);
  note_agreed_pins(tree, paths, draft.facts);
}

Definitions own_definitions(Sources& sources, const std::string& path) {
  return definitions_in(sources.cache<OutlineCache>().get(path).outline,
                        [](const Entity& entity) { return entity.role != Entity::Role::Import; });
}

}  // namespace

const Language kLanguage{file_kind, compare, index_names, own_definitions, find_statement};

}  // namespace whittle::lang::python
