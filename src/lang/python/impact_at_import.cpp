// The statements that run at import: which tests their errors and their effects impact.
#include <fmt/core.h>

#include <utility>

#include "base/path.h"
#include "lang/python/impact.h"
#include "lang/python/imports.h"
#include "lang/python/statement_ids.h"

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

bool looks_into(const Entity& entity) {
  return any(entity.head.mentions, [](const Mention& mention) {
    return is_one_of(mention.name,
                     "__annotate__ __annotations__ __defaults__ __doc__ __kwdefaults__");
  });
}

Names bound_by(Resolver& side, const std::string& module, const Entity& entity) {
  if (entity.inert || !entity.loads.module.empty()) return entity.names;
  Names names = entity.names;
  for (const Act& act : side.acts(module, {entity.first_token, entity.head_end})) {
    if (act.kind == Act::Kind::Bind && !has(names, act.dotted.front()))
      names.push_back(act.dotted.front());
  }
  return names;
}

}  // namespace

void Impact::raises(std::string_view module, const Bitmap& importers,
                    const std::function<std::string()>& detail, std::string_view widening) {
  const RequireTrait nothing(*this, "");
  if (setting_.is_bound) could_load(std::string(module));
  Bitmap who = facts_.recordings_in(importers);
  if (has_tests()) {
    who |= facts_.who(Fact::RanImport, module) & importers;
    if (!has(file_.may_raise, module)) file_.may_raise.emplace_back(module);
  }
  touch(Fact::Imported, module, "", who, detail, widening);
  // An import that failed may now succeed.
  const std::string failed = evidence::name_digest(evidence::kFailedToLoad);
  if (facts_.who(Fact::LookedUp, module, failed).any())
    used(Fact::LookedUp, module, failed,
         [&] { return fmt::format("failed to import {}", module); });
}

void Impact::may_be_repaired(const std::string& module) {
  const Bitmap importers = facts_.who(Fact::Imported, module);
  // Only a runner of single tests notes a failure. Any Python lists what has loaded.
  Bitmap failed =
      facts_.who(Fact::LookedUp, module, evidence::name_digest(evidence::kFailedToLoad));
  failed |= facts_.recordings_in(importers) - facts_.who(Fact::ModuleLoaded, dotted_name(module));
  if (!failed.any() || !index_().exists()) return;
  raises(module, importers & facts_.with_all_tests(facts_.recordings_in(failed)),
         [&] { return fmt::format("imported {}, which may have failed and now load", module); });
}

std::string Impact::dotted_name(const std::string& module) {
  const std::string stem(name_of(module) == "__init__.py" ? "" : stem_of(module));
  return index_().recorded_imports().absolute(module, "." + stem);
}

void Impact::may_raise(std::string_view code, const std::string& why) {
  if (std::exchange(raised_, true) || widened_) return;
  if (!has_tests()) return widen(code, why);
  raises(
      path_, importers_, [&] { return "imported it, and " + why; }, code);
}

void Impact::require_loaded(const std::string& module) {
  raises(path_, importers_ - facts_.with_all_tests(facts_.who(Fact::ModuleLoaded, module)), [&] {
    return fmt::format("imported it, and had not loaded {}, which it now imports", module);
  });
}

bool Impact::has_trait(std::string_view statement, std::string_view trait) const {
  return facts_.who(Fact::UsedAtImport, evidence::use_of(Fact::Trait, trait, ""), statement).any();
}

bool Impact::wrote(std::string_view statement, const PendingName& table) const {
  return facts_.who(Fact::LeftAtImport, statement, evidence::joined(table.module, table.name))
      .any();
}

// Each statement that registers something by this function minds only its own entry.
bool Impact::only_stores(const Reader& function, const PendingName& table) {
  const std::string module(function.module);
  const std::string use = evidence::use_of(Fact::EnteredPython, module, function.name);
  if (!table.written || facts_.names(Fact::UsedAtImport, use).empty()) return false;
  const auto namesakes = setting_.after.outline(module).definitions_of(
      std::string_view(function.name).substr(function.name.rfind('.') + 1));
  return !namesakes.empty() && std::ranges::all_of(namesakes, [&](const Entity* entity) {
    return qualified_name(*entity) != function.name ||
           only_by_key(setting_.after.code(module), {entity->head_end, entity->end}, table.name);
  });
}

void Impact::follow_left(Fact fact, std::string_view subject, bool is_edited) {
  if (!trait_.empty() && fact != Fact::LeftAtImport) return;
  for (const auto& left : facts_.names(fact, subject)) {
    const auto [module, name] = evidence::parts_of(left.name);
    if (module != evidence::kOfNoModule) {
      push(module, name, Depth::Altered, true);
    } else if (trait_.empty() && !is_pure_call(name, setting_.options.pure) &&
               (is_edited || !name.ends_with(evidence::kChecked))) {
      const auto outer = std::exchange(within_, std::nullopt);
      const auto detail = [&, &what = name] {
        return fmt::format("may depend on {}, and so {}", what, chain());
      };
      touch(Fact::Imported, path_, "", facts_.with_all_tests(facts_.who(left)), detail,
            kUnknownEffect);
      within_ = outer;
    }
  }
}

// Another statement may have taken something from under the same key.
void Impact::follow_keys(const Entity& entity) {
  for (const Mention& key : entity.head.mentions) {
    if (!key.in_string) continue;
    for (const Reader& other : readers(attribute_key(key.name))) {
      const std::string statement = evidence::joined(other.module, other.name);
      if (other.use > Use::Kernel && !facts_.names(Fact::LeftAtImport, statement).empty())
        push(other.module, other.name, Depth::Altered);
    }
  }
}

void Impact::run_again(Resolver& side, const std::string& module, const Entity& entity) {
  if (entity.nested || entity.script || done() || !acted_.emplace(&entity, trait_).second) return;
  const bool defines = entity.role != Entity::Role::Constant && entity.role != Entity::Role::Opaque;
  if (!entity.owners.empty() && defines && entity.name().starts_with("test") &&
      facts_.who(Fact::Collected, module).any()) {
    entered(module, qualified_name(entity), ", whose decorators depend on " + chain());
  } else if (!entity.owners.empty() && entity.role == Entity::Role::Function &&
             trait_ == evidence::kReadSignature) {
    entered(module, qualified_name(entity), ", whose annotations depend on " + chain());
    method_readers(entity.name());
  } else if (!entity.owners.empty()) {
    push(module, entity.owners.front(), Depth::Altered);
  } else {
    for (const std::string_view name : bound_by(side, module, entity))
      push(module, name,
           (defines && !entity.conditional) || !trait_.empty() ? Depth::Altered : Depth::Rebound);
  }
  if (!trait_.empty()) return;
  const std::string statement = evidence::joined(module, statement_id(entity));
  if (!facts_.names(Fact::LeftAtImport, statement).empty()) follow_keys(entity);
  // To a bound, what a statement stored holds the code that it names, whatever value the job sees.
  const bool holds = setting_.is_bound && !setting_.is_near;
  follow_left(Fact::LeftAtImport, statement, holds);
  if (!entity.inert &&
      (!setting_.is_bound || setting_.options.import_has_drifted(module) || entity.names.empty()))
    follow_left(Fact::LeftAtImport, evidence::joined(module, ""), holds && entity.names.empty());
}

void Impact::run_again(std::string_view statement, const std::string& why) {
  if (!statements_.emplace(statement).second) return;
  const std::string module(evidence::parts_of(statement).first);
  const std::string_view id = evidence::parts_of(statement).second;
  const RequireTrait nothing(*this, "");
  const std::string outer =
      std::exchange(chain_, fmt::format("the import of {}, which {}", module, why));
  raises(module, facts_.who(Fact::Imported, module),
         [&] { return fmt::format("imported {}, which {}", module, why); });
  const Outline* outline =
      setting_.after.exists(module) ? &setting_.after.outline(module).outline : nullptr;
  if (outline != nullptr && !outline->failure.empty())
    widen(kNotOutlined, module + " cannot be parsed");
  for (size_t i = 0; outline != nullptr && i < outline->entities.size(); ++i) {
    const Entity& entity = outline->entities[i];
    Budget::spend(20);
    if (id.empty() ? !entity.inert : has_id(entity, id))
      follow_compound(setting_.after, module, entity);
  }
  follow_left(Fact::LeftAtImport, statement);
  chain_ = outer;
}

void Impact::if_inspected(const Entity& entity, std::string_view trait) {
  if (!has_tests() || done()) return;
  cause_ = entity.name();
  for (const std::string& id :
       {statement_id(entity), std::string(entity.owners.empty() ? "" : entity.owners.front())}) {
    const std::string statement = evidence::joined(path_, id);
    if (!id.empty() && has_trait(statement, trait))
      run_again(statement, fmt::format("may read the {} of {}", trait, entity.name()));
  }
  drain();
}

std::optional<std::set<std::string_view>> Impact::holders_of(const PendingName& changed) {
  const std::string& module = changed.module;
  const std::string_view file = name_of(module);
  if (!changed.borrowed || file == "__init__.py" || !has_tests()) return std::nullopt;
  const std::string stem(file.substr(0, file.find('.')));
  const std::string dotted = dotted_name(module);
  std::set<std::string_view> holders;
  for (const std::string& key : {attribute_key(stem), import_key(dotted, ""), import_key(stem, ""),
                                 from_key(join_path(parent_of(module), "__init__.py"), stem)}) {
    for (const Reader& reader : readers(key)) holders.insert(reader.module);
  }
  return holders;
}

// What a clause reads, or a failure inside a `try`, decides which of the other statements run.
void Impact::follow_compound(Resolver& side, const std::string& module, const Entity& entity) {
  if (!entity.clause && !entity.guarded) return run_again(side, module, entity);
  Budget::spend(10 * side.outline(module).outline.entities.size());
  for (const Entity& other : side.outline(module).outline.entities) {
    if (other.compound == entity.compound) run_again(side, module, other);
  }
}

// What the statement stores to, and what others left that call the same.
void Impact::follow_visible(Resolver& side, const std::string& module, const Entity& entity) {
  if (entity.inert || entity.script || !entity.loads.module.empty()) return;
  for (const std::string& callee : callees_of(side.code(module), entity)) {
    if (facts_.names(Fact::LeftByCall, callee).empty() ||
        index_().readers(defined_key(callee)).empty())
      continue;
    follow_left(Fact::LeftByCall, callee);
    follow_keys(entity);
  }
  for (const Act& act : side.acts(module, {entity.first_token, entity.head_end})) {
    const bool stores = act.kind == Act::Kind::Store || act.augments;
    // As in `@show.register`.
    const bool registers = act.dotted.size() > 1 && has(entity.decorators, act.dotted);
    if (!stores && !registers && !(act.kind == Act::Kind::Call && act.discarded)) continue;
    for (const Meaning& meaning : side.meanings(module, act.dotted)) {
      if (meaning.kind == Meaning::Kind::Own && (stores || !meaning.rest.empty()))
        push(meaning.module, meaning.entity->name(), Depth::Altered, true);
      // A bound passes through statements that are not edited.
      if (meaning.kind != Meaning::Kind::Foreign || setting_.is_bound ||
          (!stores && (registers || act.has_arguments ||
                       is_pure_call(meaning.module + "()", setting_.options.pure))))
        continue;
      const auto outer = std::exchange(within_, std::nullopt);
      const auto detail = [&] {
        return fmt::format("imported {}, whose line {} may change {}", module, entity.first_line,
                           meaning.module);
      };
      const Bitmap importers = facts_.who(Fact::Imported, module);
      touch(Fact::Imported, module, "", importers.any() ? importers : importers_, detail,
            kUnknownEffect);
      within_ = outer;
    }
  }
}

// Whoever ran a function or a class may have come by it through this call, which is gone.
void Impact::follow_handed_over(const Entity& entity) {
  if (entity.role != Entity::Role::Opaque || entity.clause || !entity.names.empty()) return;
  for (const Act& act : setting_.before.acts(path_, {entity.first_token, entity.head_end})) {
    if (act.kind != Act::Kind::Read) continue;
    for (const Meaning& meaning : setting_.before.meanings(path_, act.dotted)) {
      if (meaning.kind == Meaning::Kind::Own)
        any_member(Fact::EnteredPython, meaning.module, std::string(meaning.entity->name()),
                   "entered");
    }
  }
}

Names Impact::acts(const Entity& entity, bool added) {
  if (!has_tests() || done() || entity.script) return entity.names;
  Resolver& side = added ? setting_.after : setting_.before;
  const RequireTrait nothing(*this, "");
  cause_ =
      entity.names.empty() ? fmt::format("line {}", entity.first_line) : std::string(entity.name());
  follow_visible(side, path_, entity);
  if (!added) follow_handed_over(entity);
  follow_left(Fact::LeftAtImport, evidence::joined(path_, statement_id(entity)), true);
  follow_left(Fact::LeftAtImport, evidence::joined(path_, ""));
  if (entity.guarded && !entity.clause) follow_compound(side, path_, entity);
  drain();
  return bound_by(side, path_, entity);
}

void Impact::unloads(const std::string& path) {
  const RequireTrait nothing(*this, "");
  cause_ = path;
  const std::set<std::string_view> own = index_().recorded_imports().closure(path_);
  for (const std::string_view loaded : index_().recorded_imports().closure(path)) {
    const std::string module(loaded);
    if (own.contains(loaded) && module != path) continue;
    follow_left(Fact::LeftAtImport, evidence::joined(module, ""), true);
    for (const Entity& entity : setting_.before.outline(module).outline.entities) {
      follow_left(Fact::LeftAtImport, evidence::joined(module, statement_id(entity)), true);
      if (entity.role == Entity::Role::Class && entity.owners.empty() && !entity.nested)
        family(module, entity.name());
    }
  }
  drain();
}

void Impact::loads(const std::string& path) {
  Strings pending{path};
  while (!pending.empty() && !done()) {
    const std::string module = std::move(pending.back());
    pending.pop_back();
    if (!loaded_.insert(module).second) continue;
    const Outline& outline = setting_.after.outline(module).outline;
    if (!outline.failure.empty()) return widen(kNotOutlined, module + " cannot be parsed");
    file_.may_raise.push_back(module);
    if (!facts_.who(Fact::Imported, module).any()) file_.assumed.push_back(module + " *");
    cause_ = module;
    // It becomes an attribute of its package, in place of any other of that name.
    const std::string_view folder =
        parent_of(name_of(module) == "__init__.py" ? parent_of(module) : module);
    const std::string package = join_path(folder, "__init__.py");
    if (!facts_.who(Fact::Imported, module).any() &&
        setting_.before.binds(package, stem_of(module)))
      push(package, stem_of(module), Depth::Rebound);
    for (const Entity& entity : outline.entities) {
      if (entity.nested || entity.script || done()) continue;
      if (entity.role == Entity::Role::Class && entity.owners.empty())
        family(module, entity.name());
      if (entity.loads.module.empty()) {
        follow_visible(setting_.after, module, entity);
        continue;
      }
      for (std::string& file : load_effect(setting_, *this, module, entity))
        pending.push_back(std::move(file));
    }
  }
  drain();
}

void Impact::evaluates(const Reader& reader, std::string_view mention, const std::string& clause,
                       const PendingName* table) {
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
  if (!outline.failure.empty()) return widen(kNotOutlined, module + " cannot be parsed");
  for (const Entity& entity : outline.entities) {
    Budget::spend(20);
    if (entity.role == Entity::Role::Import || !goes_by(entity, reader.name) ||
        !(mention.empty() || mentions(entity, mention)))
      continue;
    const std::string statement = evidence::joined(module, statement_id(entity));
    // To register a definition, or to make a call for its effect, is to mind only that entry.
    if (table != nullptr && wrote(statement, *table) &&
        (entity.names.empty() || !entity.decorators.empty()))
      continue;
    // What only holds a function passes on that a reader must look into it.
    const bool looks = trait_ != kNoTest && (reader.use == Use::Documented ||
                                             has_trait(statement, trait_) || looks_into(entity));
    const RequireTrait rest(*this, looks ? "" : trait_);
    follow_compound(setting_.after, module, entity);
  }
}

void Impact::narrow_to_users_of(const std::string& module) {
  within_.reset();
  if (!has_tests()) return;
  Bitmap users = facts_.who(Fact::Collected, module);
  if (!users.any()) return;
  const Bitmap importers = facts_.who(Fact::Imported, module);
  users |= facts_.with_all_tests(facts_.recordings_in(importers - users));
  if (!importers.subset_of(users)) within_ = std::move(users);
}

// pytest takes these from a module by their names.
void Impact::collected(const PendingName& changed) {
  const std::string name = lower(changed.name);
  const bool hook =
      (name.starts_with("pytest") && name != "pytest") || name.starts_with("collect_ignore");
  if (!has_tests() || !(hook || name.starts_with("setup") || name.starts_with("teardown"))) return;
  Bitmap who = facts_.who(Fact::Collected, changed.module);
  if (hook && (!who.any() || name == "pytest_plugins")) {
    within_.reset();
    who = facts_.who(Fact::Imported, changed.module);
  }
  touch(Fact::Collected, changed.module, "", who,
        [&] { return fmt::format("had pytest take {} from {}", changed.name, changed.module); });
}

}  // namespace whittle::lang::python
