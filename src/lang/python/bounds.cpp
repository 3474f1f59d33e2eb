// Says how far to search for the work that could come to use a change. impact_bound.cpp
// searches.
#include "lang/python/bounds.h"

namespace whittle::lang::python {
namespace {

// A search that takes this many steps nearly always ends by finding every test.
constexpr size_t kSteps = 500;
// A prediction uses the bound only if it is this small, and otherwise the start of it.
constexpr size_t kStepsOfSmallBound = 100;
constexpr size_t kTestsOfSmallBound = 100;
constexpr size_t kNearSteps = 10;

bool can_be_bounded(const Impact::Setting& setting, const FileImpact& file) {
  const Change& change = file.change;
  if (file.file_kind == FileKind::Compiled || change.hides_files()) return false;
  if (file.file_kind == FileKind::Data) return setting.options.is_data(change.path);
  return (change.added() || setting.before.outline(change.path).outline.failure.empty()) &&
         (change.deleted() || setting.after.outline(change.path).outline.failure.empty());
}

// What each store or call in the function's body acts on.
std::multiset<Names> effects_of(Resolver& side, const std::string& path, const Entity& function) {
  const Code body = side.code(path).subspan(function.head_end, function.end - function.head_end);
  const bool binds_outside =
      any(body, [](const Token& token) { return token.is("global") || token.is("nonlocal"); });
  std::multiset<Names> found;
  for (const Act& act : side.acts(path, {function.head_end, function.end})) {
    if (act.has_effect() || (binds_outside && act.kind == Act::Kind::Bind))
      found.insert(act.dotted);
  }
  return found;
}

// Main may have made one test leave state and another need it. If the change takes that write away,
// no job sees anything new, and no recording ties the two tests.
bool may_lose_unrecorded_write(const Impact::Setting& setting, const Change& change) {
  const std::string& path = change.path;
  if (change.added()) return false;
  const auto has_drifted = [&](const Entity& function) {
    const auto differs = [&](const auto& past) {
      auto& outlines = past.first.template cache<OutlineCache>();
      return has(past.second, path) &&
             (!outlines.tree().exists(path) ||
              !any(outlines.get(path).definitions_of(function.name()), [&](const Entity* then) {
                return then->owners == function.owners && then->body.hash == function.body.hash;
              }));
    };
    return any(setting.options.pasts, differs) ||
           !setting.gains->of(Gains::word_key(function.name())).empty();
  };
  const Outline none;
  const Outline& after = change.deleted() ? none : setting.after.outline(path).outline;
  const std::vector<Edit> edits = edits_between(setting.before.outline(path).outline, after);
  std::multiset<Names> was;
  std::multiset<Names> is;
  for (const Edit& edit : edits) {
    const Entity& function = *edit.entity;
    if (function.role != Entity::Role::Function) continue;
    const bool is_new = any(after.entities, [&](const Entity& each) { return &each == &function; });
    if (is_new && (edit.kind == Edit::Kind::Body || edit.kind == Edit::Kind::Added)) {
      is.merge(effects_of(setting.after, path, function));
    } else if (!is_new && has_drifted(function)) {
      was.merge(effects_of(setting.before, path, function));
    }
  }
  return !std::ranges::includes(is, was);
}

void search_from(const Impact::Setting& setting, const FileImpact& file, Impact& search) {
  const Change& change = file.change;
  if (file.file_kind == FileKind::Data) return search.could_read(change.path);
  const Outline none;
  const Outline& before = change.added() ? none : setting.before.outline(change.path).outline;
  const Outline& after = change.deleted() ? none : setting.after.outline(change.path).outline;
  Strings names;
  bool acts_at_import = before.doubts != after.doubts || change.before != change.after;
  for (const Edit& edit : edits_between(before, after)) {
    const Entity& entity = *edit.entity;
    acts_at_import = acts_at_import || !edit.is_inside_function();
    names.emplace_back(edit.is_inside_function() ? qualified_name(entity)
                       : entity.owners.empty()   ? entity.name()
                                                 : entity.owners.front());
  }
  if (acts_at_import || !names.empty()) search.could_use(file, names, acts_at_import);
}

// A drifted import that reaches the change may leave anything, which the job must check.
void take_bound(const Impact::Setting& setting, const Impact& search, FileImpact& found,
                FileImpact& file) {
  file.could_use = search.bound();
  for (const std::string& module : std::exchange(found.may_raise, {})) {
    if (setting.options.import_has_drifted(module) && !has(file.may_raise, module))
      file.may_raise.push_back(module);
  }
}

// What a drifted test has come to leave may send a later one down a new branch, to the change. So
// it counts as within reach if that one is. Its job sees what it leaves.
void add_leavers(const Impact::Setting& setting, const Bitmap& recordings, Bitmap& reach) {
  const evidence::StoredFacts& facts = setting.evidence.facts;
  Bitmap earlier;
  for (const size_t recording : recordings.members()) {
    const auto [first, end] = facts.bits_of_tests(recording);
    const std::vector<size_t> tests = (reach & Bitmap::range(first, end)).members();
    if (!tests.empty()) earlier |= Bitmap::range(first, tests.back());
  }
  if (earlier.subset_of(reach)) return;
  FileImpact found;
  Impact search(setting, found, recordings);
  search.could_leave_state();
  reach |= search.was_cut_short() ? earlier : earlier & search.bound();
}

void predict(Impact::Setting setting, FileImpact& file, const Bitmap& recordings) {
  FileImpact found;
  setting.most_steps = kStepsOfSmallBound;
  Impact whole(setting, found, recordings);
  search_from(setting, file, whole);
  if (!whole.was_cut_short() && whole.bound().count() <= kTestsOfSmallBound)
    return take_bound(setting, whole, found, file);
  setting.most_steps = kNearSteps;
  setting.is_near = true;
  Impact near(setting, found, recordings);
  search_from(setting, file, near);
  file.could_use = near.bound();
}

}  // namespace

void add_bounds(Impact::Setting setting, std::vector<FileImpact>& files) {
  if (!setting.index().has_other_readers() || setting.options.whole_files) return;
  setting.is_bound = true;
  setting.most_steps = kSteps;
  const Bitmap recordings = Bitmap::range(0, setting.evidence.recordings.size());
  // One search serves all the files, so each is given what it and those before it found.
  FileImpact found;
  Impact search(setting, found, recordings);
  if (!setting.options.trusts_gains) search.could_use_anything();
  for (FileImpact& file : files) {
    if (!can_be_bounded(setting, file)) continue;
    if (!setting.options.trusts_gains) {
      if (file.file_kind == FileKind::Module && setting.evidence.facts.has_tests() &&
          may_lose_unrecorded_write(setting, file.change))
        return;
      search_from(setting, file, search);
      if (search.was_cut_short()) return;
      take_bound(setting, search, found, file);
    } else if (touched_by(setting.evidence.facts, file).any()) {
      file.could_use.emplace();
    } else {
      predict(setting, file, recordings);
    }
  }
  const auto last = std::find_if(files.rbegin(), files.rend(),
                                 [](auto& file) { return file.could_use.has_value(); });
  if (!setting.options.trusts_gains && last != files.rend() && last->could_use)
    add_leavers(setting, recordings, *last->could_use);
}

}  // namespace whittle::lang::python
