#include "lang/python/resolver.h"

#include "base/path.h"

namespace whittle::lang::python {
namespace {

constexpr int kMostHops = 12;

Strings modules_among(Strings paths, const Tree& tree) {
  std::erase_if(
      paths, [&](const std::string& path) { return !path.ends_with(".py") || !tree.exists(path); });
  return paths;
}

std::vector<const Entity*> globals_named(const IndexedOutline& module, std::string_view name) {
  std::vector<const Entity*> found = module.definitions_of(name);
  std::erase_if(found, [](const Entity* entity) { return !entity->owners.empty(); });
  return found;
}

// Their classes do nothing with a call but make an object and pass it to __init__.
const Strings kPlainMakers{"abc",      "collections.abc", "dataclasses",      "torch.distributions",
                           "torch.nn", "torch.optim",     "torch.utils.data", "typing"};

bool intercepts_calls(const IndexedOutline& module, const Entity& owner) {
  const auto has_member = [&](std::string_view name, bool only_wrapped) {
    return any(module.definitions_of(name), [&](const Entity* member) {
      return member->owners == Names{owner.name()} &&
             (!only_wrapped || !member->decorators.empty() ||
              member->role != Entity::Role::Function);
    });
  };
  return has_member("__new__", false) || has_member("__init__", true) ||
         (owner.is_metaclass() && has_member("__call__", false));
}

}  // namespace

Resolver::Resolver(std::function<NameIndex&()> index, OutlineCache& outlines,
                   const Strings& changed)
    : index_(std::move(index)), outlines_(outlines), changed_paths_(changed) {}

Strings Resolver::files_of(const std::string& importer, std::string_view module) {
  Strings files = index_().recorded_imports().resolve(importer, module);
  if (!files.empty()) return files;
  if (!changed_) changed_.emplace(modules_among(changed_paths_, outlines_.tree()));
  files = changed_->resolve(importer, module);
  const size_t dot = module.rfind('.');
  if (!files.empty() || dot == std::string_view::npos || dot + 1 == module.size()) return files;
  // No recording imported it, but its package may be known.
  const bool is_relative = module.find_first_not_of('.') > dot;
  for (const std::string& package :
       files_of(importer, module.substr(0, is_relative ? dot + 1 : dot))) {
    for (const char* form : {".py", "/__init__.py"}) {
      const std::string path =
          join_path(parent_of(package), std::string(module.substr(dot + 1)) + form);
      if (name_of(package) == "__init__.py" && exists(path)) files.push_back(path);
    }
  }
  return files;
}

Code Resolver::code(const std::string& module) {
  const auto [slot, fresh] = tokens_.try_emplace(module);
  if (fresh) slot->second = tokenize(*outline(module).outline.text);
  return slot->second.code;
}

const Names& Resolver::unpacked(const std::string& module) {
  const auto [slot, fresh] = unpacked_.try_emplace(module);
  if (!fresh) return slot->second;
  for (const Entity& entity : outline(module).outline.entities) {
    if (entity.role != Entity::Role::Opaque || !entity.names.empty() || !entity.owners.empty() ||
        entity.nested || code(module)[entity.first_token].is(Token::Kind::Keyword))
      continue;
    for (const Act& act : acts(module, {entity.first_token, entity.head_end})) {
      if (act.kind == Act::Kind::Bind) slot->second.push_back(act.dotted.front());
    }
  }
  return slot->second;
}

Resolver::Lineage Resolver::lineage(const std::string& module, std::string_view name) {
  Lineage found;
  std::vector<std::pair<std::string, const Entity*>> pending;
  for (const Entity* entity : globals_named(outline(module), name))
    pending.emplace_back(module, entity);
  std::set<const Entity*> seen;
  while (!pending.empty()) {
    const auto [path, entity] = pending.back();
    pending.pop_back();
    const bool is_class = entity->role == Entity::Role::Class;
    found.intercepts_calls |= !is_class || intercepts_calls(outline(path), *entity);
    if (!is_class || !seen.insert(entity).second) continue;
    std::vector<Names> makers = bases_in(code(path), {entity->first_token, entity->head_end});
    makers.insert(makers.end(), entity->decorators.begin(), entity->decorators.end());
    for (const Names& maker : makers) {
      found.names.emplace(maker.back());
      for (const Meaning& meaning : meanings(path, maker)) {
        const bool is_foreign = meaning.kind == Meaning::Kind::Foreign;
        if (is_foreign) found.foreign.push_back(meaning.module);
        found.intercepts_calls |= meaning.kind == Meaning::Kind::Unknown ||
                                  (is_foreign && !is_listed(meaning.module, kPlainMakers));
        if (meaning.kind != Meaning::Kind::Own) continue;
        found.names.emplace(meaning.entity->name());
        pending.emplace_back(meaning.module, meaning.entity);
      }
    }
  }
  return found;
}

std::vector<Meaning> Resolver::in_import(const std::string& importer, const std::string& module,
                                         Names names, int depth) {
  const Strings files = files_of(importer, module);
  const bool inside =
      !names.empty() && !files_of(importer, submodule(module, names.front())).empty();
  if (inside && !any(files, [&](auto& file) {
        return any(globals_named(outline(file), names.front()), [&](const Entity* entity) {
          return entity->loads.module.empty() || names.size() == 1;
        });
      }))
    return in_import(importer, submodule(module, names.front()), {names.begin() + 1, names.end()},
                     depth);
  if (files.empty() && !module.starts_with('.')) {
    std::string whole = module;
    for (const std::string_view name : names) whole.append(".").append(name);
    return {{Meaning::Kind::Foreign, whole}};
  }
  if (files.empty() || names.empty()) return {{Meaning::Kind::Unknown}};
  std::vector<Meaning> all;
  for (const std::string& file : files) {
    for (Meaning& meaning : meanings(file, names, depth + 1)) {
      if (meaning.kind == Meaning::Kind::Local) meaning.kind = Meaning::Kind::Unknown;
      all.push_back(std::move(meaning));
    }
  }
  return all;
}

std::vector<Meaning> Resolver::meanings(const std::string& module, const Names& dotted, int depth) {
  const IndexedOutline& here = outline(module);
  if (depth > kMostHops || !here.outline.failure.empty()) return {{Meaning::Kind::Unknown}};
  const Names rest(dotted.begin() + 1, dotted.end());
  std::vector<Meaning> all;
  for (const Entity* entity : globals_named(here, dotted.front())) {
    if (entity->loads.module.empty()) {
      all.push_back({Meaning::Kind::Own, module, entity, rest});
      continue;
    }
    Names names = rest;
    if (!entity->loads.name.empty()) names.insert(names.begin(), entity->loads.name);
    for (Meaning& meaning : in_import(module, entity->loads.module, names, depth))
      all.push_back(std::move(meaning));
  }
  if (!all.empty()) return all;
  if (has(unpacked(module), dotted.front())) return {{Meaning::Kind::Unknown}};
  // `import *` may bring it from any module that defines it.
  for (const Entity* star : globals_named(here, "*")) {
    if (files_of(module, star->loads.module).empty()) return {{Meaning::Kind::Unknown}};
  }
  for (const Reader& definer : globals_named(here, "*").empty()
                                   ? std::vector<Reader>()
                                   : index_().readers(defined_key(dotted.front()))) {
    const std::string path(definer.module);
    for (const Entity* entity : globals_named(outline(path), dotted.front())) {
      if (entity->loads.module.empty()) all.push_back({Meaning::Kind::Own, path, entity, rest});
    }
  }
  return all.empty() ? std::vector<Meaning>{{Meaning::Kind::Local}} : all;
}

}  // namespace whittle::lang::python
