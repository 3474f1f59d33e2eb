// The statements that run at import: which tests their errors and their effects reach.
#include <fmt/core.h>

#include <utility>

#include "base/path.h"
#include "lang/python/imports.h"
#include "lang/python/reach.h"

namespace whittle::lang::python {
namespace {

using evidence::Fact;

bool mentions(const Entity& entity, std::string_view name) {
  const auto is_it = [&](const Mention& mention) { return mention.name == name; };
  return entity.loads.name == name || any(entity.head.mentions, is_it) ||
         any(entity.annotations, is_it);
}

// As the index names the statement.
bool goes_by(const Entity& entity, std::string_view name) {
  if (!entity.owners.empty()) return entity.owners.front() == name;
  return entity.names.empty() ? name.empty() : has(entity.names, name);
}

}  // namespace

void Reach::raises(std::string_view module, const Bitmap& importers,
                   const std::function<std::string()>& detail, std::string_view widening) {
  const Needing nothing(*this, "");
  Bitmap who = facts_.recordings_in(importers);
  if (has_tests()) {
    who |= facts_.who(Fact::RanImport, module) & importers;
    if (!has(file_.may_raise, module)) file_.may_raise.emplace_back(module);
  }
  touch(Fact::Imported, module, "", who, detail, widening);
}

void Reach::may_raise(std::string_view code, const std::string& why) {
  if (std::exchange(raised_, true) || widened_) return;
  if (!has_tests()) return widen(code, why);
  raises(
      path_, importers_, [&] { return "imported it, and " + why; }, code);
}

void Reach::require_loaded(const std::string& module) {
  raises(path_, importers_ - facts_.with_all_tests(facts_.who(Fact::ModuleLoaded, module)), [&] {
    return fmt::format("imported it, and had not loaded {}, which it now imports", module);
  });
}

Names Reach::follow_effect(Resolver& side, const std::string& module, const Entity& entity,
                           const std::string& cause) {
  if (entity.script) return entity.names;
  const Needing nothing(*this, "");
  const Effect effect = effect_of(side, setting_.pure, module, entity);
  const std::string why = fmt::format("line {} {}", entity.first_line, effect.unknown);
  if (!effect.unknown.empty() && (module == path_ || loaded_.contains(module))) {
    widen(kUnknownEffect,
          module == path_ ? why : fmt::format("it loads {}, whose {}", module, why));
  } else if (!effect.unknown.empty()) {
    const auto outer = std::exchange(within_, std::nullopt);
    touch(
        Fact::Imported, module, "", facts_.who(Fact::Imported, module),
        [&] { return fmt::format("imported {}{} at import, where {}", module, cause, why); },
        kUnknownEffect);
    within_ = outer;
  }
  writers_.insert(effect.writers.begin(), effect.writers.end());
  for (const Effect::Name& table : effect.written) {
    note_keyed_readers(table);
    push({table.first, table.second, Depth::Altered});
  }
  // Another statement may have put something under the same key.
  for (const std::string_view key : effect.keys) {
    for (const std::string& index_key : {attribute_key(key), defined_key(key)}) {
      for (const Reader& other : readers(index_key)) {
        const std::string name = other.use == Use::Exists ? std::string(key) : other.name;
        if (other.use > Use::Kernel && !name.empty())
          push({std::string(other.module), name, Depth::Altered});
      }
    }
  }
  return effect.bound;
}

// What a function takes from a table at import, by its key, is a matter of that entry alone.
void Reach::note_keyed_readers(const Effect::Name& table) {
  for (const std::string& key :
       {global_key(table.first, table.second), attribute_key(table.second)}) {
    for (const Reader& reader : readers(key)) {
      const std::string module(reader.module);
      if (reader.use > Use::Kernel || writers_.contains({module, reader.name}) ||
          !facts_.who(Fact::EnteredByTestToo, module, reader.name).any())
        continue;
      bool keyed = false;
      for (const Entity* function : setting_.after.outline(module).definitions_of(
               reader.name.substr(reader.name.rfind('.') + 1))) {
        if (qualified_name(*function) != reader.name) continue;
        keyed = only_by_key(setting_.after.code(module), {function->head_end, function->end},
                            table.second);
        if (!keyed) break;
      }
      if (keyed) writers_.emplace(module, reader.name);
    }
  }
}

bool Reach::is_inspected(const Entity& entity, std::string_view key) {
  if (!has_tests() || done() || entity.decorators.empty()) return false;
  const Effect effect = effect_of(setting_.after, setting_.pure, path_, entity);
  return !effect.unknown.empty() || any(readers(attribute_key(key)), [&](const Reader& reader) {
    return effect.modules.contains(std::string(reader.module));
  });
}

std::set<std::string_view> Reach::holders_of(const std::string& module) {
  const std::string_view file = name_of(module);
  const std::string stem(file.substr(0, file.find('.')));
  const std::string dotted = index_().recorded_imports().absolute(module, "." + stem);
  std::set<std::string_view> holders;
  for (const std::string& key : {attribute_key(stem), import_key(dotted, ""), import_key(stem, ""),
                                 from_key(join_path(parent_of(module), "__init__.py"), stem)}) {
    for (const Reader& reader : readers(key)) holders.insert(reader.module);
  }
  return holders;
}

// What a clause reads, or a failure inside a `try`, decides which of the other statements run.
void Reach::follow_compound(Resolver& side, const std::string& module, const Entity& entity,
                            const std::string& cause) {
  const Needing nothing(*this, "");
  const bool whole = entity.clause || entity.guarded;
  const auto follow_one = [&](const Entity& one) {
    if (one.nested || done() || !acted_.insert(&one).second) return;
    const bool defines = one.role != Entity::Role::Constant && one.role != Entity::Role::Opaque;
    for (const std::string_view name : follow_effect(side, module, one, cause)) {
      if (one.owners.empty())
        push({module, std::string(name), defines && !whole ? Depth::Altered : Depth::Rebound});
    }
    if (!one.owners.empty()) push({module, std::string(one.owners.front()), Depth::Altered});
  };
  if (!whole) return follow_one(entity);
  Budget::spend(10 * side.outline(module).outline.entities.size());
  for (const Entity& other : side.outline(module).outline.entities) {
    if (other.compound == entity.compound) follow_one(other);
  }
}

Names Reach::acts(const Entity& entity, bool added) {
  if (!has_tests() || done()) return entity.names;
  Resolver& side = added ? setting_.after : setting_.before;
  const Needing nothing(*this, "");
  cause_ =
      entity.names.empty() ? fmt::format("line {}", entity.first_line) : std::string(entity.name());
  Names bound = follow_effect(side, path_, entity, "");
  if (entity.guarded) follow_compound(side, path_, entity, "");
  drain();
  return bound;
}

void Reach::loads(const std::string& path) {
  Strings pending{path};
  while (!pending.empty() && !done()) {
    const std::string module = std::move(pending.back());
    pending.pop_back();
    if (!loaded_.insert(module).second) continue;
    const Outline& outline = setting_.after.outline(module).outline;
    if (!outline.failure.empty()) return widen(kNotOutlined, module + " cannot be outlined");
    file_.may_raise.push_back(module);
    cause_ = module;
    for (const Entity& entity : outline.entities) {
      if (entity.nested || entity.script || done()) continue;
      if (entity.loads.module.empty()) {
        follow_effect(setting_.after, module, entity, "");
        continue;
      }
      for (std::string& file : load_effect(setting_, *this, module, entity))
        pending.push_back(std::move(file));
    }
  }
  drain();
}

void Reach::evaluates(const Reader& reader, std::string_view mention, const std::string& clause) {
  const std::string module(reader.module);
  // No other module can reach a name that only its own tests import.
  if (within_ && module != path_ &&
      !(facts_.who(Fact::Collected, module) - facts_.recordings_in(*within_))
           .intersects(*within_)) {
    touch(Fact::Imported, module, "", facts_.recordings_in(facts_.who(Fact::Imported, module)),
          [&] { return fmt::format("imported {}{} at import", module, clause); });
    return;
  }
  raises(module, facts_.who(Fact::Imported, module),
         [&] { return fmt::format("imported {}{} at import", module, clause); });
  if (!has_tests() || done() || !setting_.after.exists(module)) return;
  const Outline& outline = setting_.after.outline(module).outline;
  if (!outline.failure.empty()) return widen(kNotOutlined, module + " cannot be outlined");
  for (const Entity& entity : outline.entities) {
    Budget::spend(20);
    if (entity.role != Entity::Role::Import && goes_by(entity, reader.name) &&
        (mention.empty() || mentions(entity, mention)))
      follow_compound(setting_.after, module, entity, clause);
  }
}

void Reach::narrow_to_users_of(const std::string& module) {
  within_.reset();
  if (!has_tests()) return;
  Bitmap users = facts_.who(Fact::Collected, module);
  if (!users.any()) return;
  const Bitmap importers = facts_.who(Fact::Imported, module);
  users |= facts_.with_all_tests(facts_.recordings_in(importers - users));
  if (!importers.subset_of(users)) within_ = std::move(users);
}

// pytest takes these from a module by their names.
void Reach::collected(const Lead& lead) {
  const std::string name = lower(lead.name);
  const bool hook =
      (name.starts_with("pytest") && name != "pytest") || name.starts_with("collect_ignore");
  if (!has_tests() || !(hook || name.starts_with("setup") || name.starts_with("teardown"))) return;
  Bitmap who = facts_.who(Fact::Collected, lead.module);
  if (hook && (!who.any() || name == "pytest_plugins")) {
    within_.reset();
    who = facts_.who(Fact::Imported, lead.module);
  }
  touch(Fact::Collected, lead.module, "", who,
        [&] { return fmt::format("had pytest take {} from {}", lead.name, lead.module); });
}

}  // namespace whittle::lang::python
