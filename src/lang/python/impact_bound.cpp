// Finds whoever could come to use a change: all who ran code that mentions what changed, or that
// mentions such code, and so on. A module that no recording imported counts as one thing, which
// whoever could load it can reach.
//
// `add` is edited, and `mean` calls it in a branch that no test took. `test_mean` entered `mean`,
// so it could reach `add` if drift sent it down that branch. `test_round` could not, whatever
// drifted.
#include "base/path.h"
#include "lang/python/impact.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

// Code that has come to mention one of these may open any file, or run what a file names.
constexpr std::string_view kOpensOrRuns =
    "entry_points exec glob iglob iterdir listdir open pickle read_bytes read_text resolve_name "
    "rglob "
    "runpy subprocess walk";

}  // namespace

void Impact::could_run(const std::string& module, const std::string& function) {
  if (!is_recorded(module)) return could_load(module);
  if (function.empty()) return;
  // Whoever holds an object may call any of its methods, also by a name that it computes.
  push(module, function.substr(0, function.find('.')), Depth::Altered);
  drain();
}

std::vector<Reader> Impact::with_access(Access access, const std::string& module) {
  const Strings keys = keys_of_module(access, module, setting_.before.tree());
  if (access != Access::Names) return with_any_of(keys);
  std::vector<Reader> all = with_any_of(keys, setting_.is_near);
  if (is_recorded(module)) return all;
  const std::vector<Reader>& spellers = setting_.gains->of(Gains::string_key(stem_of(module)));
  all.insert(all.end(), spellers.begin(), spellers.end());
  return all;
}

std::vector<Reader> Impact::with_any_of(const Strings& keys, bool only_gains) {
  std::vector<Reader> all;
  for (const std::string& key : keys) {
    const std::vector<Reader> stored = only_gains ? std::vector<Reader>() : readers(key);
    const std::vector<Reader>& newer = setting_.gains->of(key);
    all.insert(all.end(), stored.begin(), stored.end());
    all.insert(all.end(), newer.begin(), newer.end());
  }
  return all;
}

// What an import leaves for the tests: the names that it binds, and what its statements register.
void Impact::could_import(const std::string& importer, const std::string& module) {
  if (!setting_.after.exists(importer)) return;
  for (const Entity& entity : setting_.after.outline(importer).outline.entities) {
    const std::string loaded = submodule(entity.loads.module, entity.loads.name);
    if (entity.names.empty() || !has(split(loaded, "."), stem_of(module))) continue;
    if (entity.name() != "*") {
      push(importer, entity.owners.empty() ? entity.name() : entity.owners.front(), Depth::Altered);
    } else if (setting_.after.exists(module)) {
      for (const Entity& other : setting_.after.outline(module).outline.entities)
        if (other.owners.empty() && !other.names.empty())
          push(importer, other.name(), Depth::Altered);
    }
  }
  for (const std::string& loaded : std::set{unloaded_.front(), module}) {
    if (!setting_.after.exists(loaded)) continue;
    file_.may_raise.push_back(loaded);
    for (const Entity& entity : setting_.after.outline(loaded).outline.entities) {
      if (!entity.nested && (entity.role != Entity::Role::Opaque || entity.names.empty()))
        follow_visible(setting_.after, loaded, entity);
    }
  }
}

Bitmap Impact::entered_any(const std::vector<Reader>& functions) const {
  Bitmap found;
  for (const Reader& function : functions)
    found |= facts_.who(Fact::EnteredPython, function.module, function.name);
  return found;
}

// What loaded one of them by a computed name may now be given this module's.
Bitmap Impact::loaders_of_neighbours(const std::string& module) {
  if (is_test_file(module) || setting_.is_near) return {};
  return entered_any(readers(kLoadsByName)) &
         facts_.with_all_tests(who(Fact::Imported, std::string(parent_of(module)) + "/"));
}

void Impact::could_load(const std::string& module) {
  if (!accessed_.emplace(Access::Loads, module).second) return;
  unloaded_.push_back(module);
  // A chain of imports may be as long as the repository is large, so this is a loop.
  for (size_t next = 0; unloaded_.size() == 1 || next > 0; ++next) {
    if (next == unloaded_.size() || done() || is_too_far()) return unloaded_.clear();
    const std::string path = unloaded_[next];
    const Bitmap importers = facts_.with_all_tests(facts_.recordings_in(who(Fact::Imported, path)));
    if (importers_.subset_of(importers)) continue;
    const auto outer = std::exchange(within_, std::nullopt);
    Bitmap found = setting_.gains->collectors(path);
    if (name_of(path) == "conftest.py") found = facts_.with_all_tests(found);
    for (const Reader& reader : with_access(Access::Loads, path)) {
      if (reader.use <= Use::Kernel) {
        visit(reader, "");
      } else {
        const Bitmap others = facts_.recordings_in(who(Fact::Imported, reader.module)) - importers;
        if (setting_.options.import_has_drifted(reader.module) && others.any()) {
          found |= others;
          could_import(std::string(reader.module), path);
        }
        could_load(std::string(reader.module));
      }
    }
    for (const Reader& reader : with_access(Access::Names, path)) visit(reader, "");
    found |= loaders_of_neighbours(path);
    touch(Fact::Imported, path, "", found - importers, [] { return ""; });
    within_ = outer;
  }
}

void Impact::could_find(const PendingName& changed) {
  const std::string& module = changed.module;
  if (accessed_.emplace(Access::Names, module).second) {
    touch(Fact::Imported, module, "", loaders_of_neighbours(module), [] { return ""; });
    for (const Reader& reader : with_access(Access::Names, module)) visit(reader, "");
    for (const Reader& reader : with_access(Access::Imports, module)) {
      if (!is_recorded(reader.module)) could_load(std::string(reader.module));
    }
    for (const Reader& reader : setting_.gains->of(value_key(module))) visit(reader, "");
  }
  if (!setting_.after.exists(module) || setting_.is_near) return;
  const Bitmap importers = facts_.who(Fact::Imported, module);
  for (const Entity* entity : setting_.after.outline(module).definitions_of(changed.name)) {
    if (!entity->owners.empty()) continue;
    if (entity->derived ||
        (entity->role == Entity::Role::Class && !entity->head.mentions.empty())) {
      family(module, changed.name);
      for (const Reader& reader :
           with_any_of({attribute_key("__subclasses__"), Gains::word_key("__subclasses__")}))
        visit(reader, "");
    }
    if (!entity->escapes) continue;
    could_load(module);
    // A decorator may keep it anywhere. Only a recording of single tests shows where.
    Bitmap found;
    for (const size_t recording : facts_.recordings_in(importers).members()) {
      const auto [first, end] = facts_.bits_of_tests(recording);
      if (first == end) found.set(recording);
    }
    if (setting_.options.import_has_drifted(module)) {
      found |= facts_.recordings_in(importers);
      file_.may_raise.push_back(module);
    }
    const bool is_fixture =
        any(entity->decorators, [](const Names& name) { return name.back() == "fixture"; });
    if (is_fixture) users_of(attribute_key(changed.name), "");
    if (setting_.gains->is_new(module, changed.name)) {
      follow_visible(setting_.after, module, *entity);
      // It may take the place of another of its name.
      if (is_fixture) found = importers;
    }
    touch(Fact::Imported, module, "", found, [] { return ""; });
  }
}

void Impact::could_read(const std::string& path) {
  cause_ = path;
  for (const Reader& reader : with_any_of(keys_of_file(path, !setting_.is_near))) visit(reader, "");
  drain();
}

void Impact::could_use(const FileImpact& file, const Strings& names, bool acts_at_import) {
  const std::string module = cause_ = file.change.path;
  if (acts_at_import || !is_recorded(module)) could_load(module);
  for (const std::string& name : names) could_run(module, name);
  for (const std::string_view changed : file.assumed) {
    const size_t space = changed.rfind(' ');
    could_run(std::string(changed.substr(0, space)), std::string(changed.substr(space + 1)));
  }
  drain();
}

void Impact::could_use_anything() {
  for (const std::string_view word : split(kOpensOrRuns, " ")) {
    for (const Reader& reader : setting_.gains->of(Gains::word_key(word))) {
      if (is_test_file(reader.module)) start_new_tests(reader.module);
      if (reader.use == Use::Read && !setting_.gains->is_new(reader.module, reader.name)) {
        touch(Fact::EnteredPython, "", "", entered_any({reader}), [] { return ""; });
      } else if (!is_test_file(reader.module)) {
        visit(reader, "");
      }
    }
  }
  drain();
}

void Impact::could_leave_state() {
  for (const Reader& reader : with_any_of({kMayLeaveState})) {
    if (was_cut_short() || is_too_far()) return;
    if (reader.use > Use::Kernel) continue;
    visit(reader, "");
    drain();
  }
}

}  // namespace whittle::lang::python
