#include "lang/python/tables.h"

#include "lang/python/loaders.h"

namespace whittle::lang::python {
namespace {

bool is_plain_dataclass(Resolver& side, const Meaning& meaning) {
  if (meaning.kind != Meaning::Kind::Own || meaning.entity->role != Entity::Role::Class ||
      meaning.entity->escapes || !meaning.rest.empty())
    return false;
  const std::string_view name = meaning.entity->name();
  const auto runs_code = [&](const Entity& member) {
    if (member.owners.empty() || member.owners.front() != name) return false;
    return is_one_of(member.name(), "__init__ __new__ __post_init__ __setattr__") ||
           (member.role == Entity::Role::Opaque && !only_makes_data(side, meaning.module, member));
  };
  const Resolver::Lineage lineage = side.lineage(meaning.module, name);
  return lineage.foreign == Strings{"dataclasses.dataclass"} && lineage.names.size() == 2 &&
         !any(side.outline(meaning.module).outline.entities, runs_code);
}

}  // namespace

bool only_makes_data(Resolver& side, const std::string& module, const Entity& statement) {
  const auto is_harmless = [&](const Meaning& meaning, const Act& call) {
    if (meaning.kind == Meaning::Kind::Local)
      return call.dotted.size() == 1 && is_one_of(call.dotted[0], "dict frozenset list set tuple");
    // The fields of a class are asked about only for that class.
    if (!statement.owners.empty()) return meaning.module == "dataclasses.field";
    return is_plain_dataclass(side, meaning);
  };
  std::set<Names> called;
  for (const Act& act : side.acts(module, {statement.first_token, statement.head_end})) {
    if (act.kind == Act::Kind::Store) return false;
    if (act.kind == Act::Kind::Call && called.insert(act.dotted).second &&
        !std::ranges::all_of(side.meanings(module, act.dotted),
                             [&](const Meaning& meaning) { return is_harmless(meaning, act); }))
      return false;
  }
  return !statement.names.empty() && !statement.conditional;
}

bool may_fail_unseen(NameIndex& index, Resolver& side, const std::string& module) {
  constexpr size_t kMostImporters = 100;
  Strings pending{module};
  for (size_t next = 0; next < pending.size(); ++next) {
    const std::string path = pending[next];
    std::vector<Reader> importers;
    for (const std::string& key : keys_of_module(Access::Loads, path, side.tree()))
      index.add_other_readers(key, importers);
    for (const Reader& reader : importers) {
      const std::string importer(reader.module);
      if (!index.has(importer) || !side.exists(importer)) continue;
      const auto is_guarded = [&](const Entity& entity) {
        const std::string loaded = submodule(entity.loads.module, entity.loads.name);
        return entity.guarded && has(split(loaded, "."), stem_of(path));
      };
      if (reader.use == Use::Read || any(side.outline(importer).outline.entities, is_guarded) ||
          pending.size() > kMostImporters)
        return true;
      if (!has(pending, importer)) pending.push_back(importer);
    }
  }
  return !index.has_other_readers();
}

}  // namespace whittle::lang::python
