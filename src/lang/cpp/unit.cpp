#include "lang/cpp/unit.h"

#include <algorithm>
#include <set>

#include "base/path.h"
#include "lang/cpp/outline.h"

namespace whittle::lang::cpp {

using Role = Entity::Role;

namespace {

// is_one_of(), for a long list that is sorted.
bool is_in_sorted(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const size_t start = words.rfind(' ', words.size() / 2) + 1;
    const size_t end = std::min(words.find(' ', start), words.size());
    const std::string_view middle = words.substr(start, end - start);
    if (middle == word) return true;
    words = word < middle ? words.substr(0, std::max<size_t>(start, 1) - 1)
                          : words.substr(std::min(end + 1, words.size()));
  }
  return false;
}

}  // namespace

std::vector<const Entity*> UnitQueries::definitions_of(std::string_view name) const {
  std::vector<const Entity*> all;
  for (const IndexedOutline* file : unit_) {
    for (const Entity* entity : file->definitions_of(name)) all.push_back(entity);
  }
  return all;
}

std::set<std::string_view> UnitQueries::expand(Names words,
                                               std::vector<const Entity*>* macros) const {
  if (!macros_) {
    macros_.emplace();
    for (const IndexedOutline* file : unit_) {
      Budget::spend(50 * file->macros.size());
      for (const Entity* macro : file->macros) macros_->emplace(macro->name(), macro);
    }
  }
  std::set<std::string_view> all;
  while (!words.empty()) {
    Budget::spend(100);
    const std::string_view word = words.back();
    words.pop_back();
    if (!all.insert(word).second) continue;
    for (auto [entry, end] = macros_->equal_range(word); entry != end; ++entry) {
      const Entity* macro = entry->second;
      if (macros != nullptr) macros->push_back(macro);
      words.insert(words.end(), macro->head.words.begin(), macro->head.words.end());
    }
  }
  return all;
}

Role UnitQueries::role_of(const Entity& entity) const {
  if (entity.role != Role::HostFunction && entity.role != Role::SharedFunction) return entity.role;
  Role role = entity.role;
  for (const std::string_view word : entity.specifiers) {
    size_t macros = 0;
    size_t device_only = 0;
    for (const Entity* macro : definitions_of(word)) {
      if (macro->role != Role::Macro) continue;
      ++macros;
      const Names& words = macro->head.words;
      role = Role::SharedFunction;
      if (has(words, "__device__") && !has(words, "__host__")) ++device_only;
    }
    if (macros > 0 && macros == device_only && !has(entity.specifiers, "__host__"))
      return Role::DeviceFunction;
  }
  return role;
}

bool UnitQueries::may_launch_on_device(const Entity& entity, std::string_view name) const {
  if (entity.role != Role::Kernel && role_of(entity) != Role::DeviceFunction) return false;
  const auto launches = [&](std::string_view word) {
    const auto all = definitions_of(word);
    return any(all, [&](auto* macro) {
      return macro->role == Role::Macro && (macro->launches || word == name);
    });
  };
  return entity.launches || any(entity.body.words, launches);
}

bool UnitQueries::is_declared_with(const Entity& entity, std::string_view words) const {
  Names heads;
  for (const Entity* namesake : definitions_of(entity.name()))
    heads.insert(heads.end(), namesake->head.words.begin(), namesake->head.words.end());
  return any(expand(std::move(heads)), [words](auto word) { return is_one_of(word, words); });
}

bool UnitQueries::may_leave_undefined(const Edit& edit) const {
  const Entity& entity = *edit.entity;
  if (object_.host_names.empty() ||
      (entity.role != Role::HostFunction && entity.role != Role::SharedFunction))
    return false;
  const auto declared = [&](std::string_view name, bool defined_too) {
    const auto all = definitions_of(name);
    const auto prototypes = std::count_if(
        all.begin(), all.end(), [](auto* e) { return e->role == Role::Prototype && e->linked; });
    return prototypes > 0 && (defined_too || static_cast<size_t>(prototypes) == all.size());
  };
  if (edit.kind == Edit::Kind::Removed)
    return entity.linked && (!entity.owners.empty() || declared(entity.name(), true));
  // The other side of the file has the words that were there before.
  const auto sides = definitions_of(entity.name());
  return any(entity.body.words, [&](std::string_view word) {
    const bool fresh =
        edit.kind == Edit::Kind::Added || any(sides, [&](auto* other) {
          return other->head.hash == entity.head.hash && !has(other->body.words, word);
        });
    return fresh && declared(word, false) &&
           !any(map_.objects, [&](auto& other) { return is_one_of(word, other.host_names); });
  });
}

bool UnitQueries::acts_unentered(const Entity& function) const {
  std::vector<const Entity*> parts = definitions_of(function.name());
  Names words;
  for (const Entity* side : parts) {
    for (const Entity::Part* part : {&side->head, &side->body})
      words.insert(words.end(), part->words.begin(), part->words.end());
  }
  const auto all = expand(std::move(words), &parts);
  return all.contains("asm") || all.contains("__asm") || all.contains("__asm__") ||
         any(parts, [](const Entity* part) { return part->odd_attribute; });
}

bool UnitQueries::includes_outside() const {
  if (includes_outside_) return *includes_outside_;
  std::set<std::string_view> own;
  for (const uint32_t index : object_.files) own.insert(name_of(map_.files[index]));
  return includes_outside_.emplace(any(unit_, [&](const IndexedOutline* file) {
    return any(file->outline.entities, [&](const Entity& entity) {
      return any(entity.included, [&](auto name) { return !own.contains(name); });
    });
  }));
}

bool UnitQueries::may_configure(const Entity& macro) const {
  if (!map_.outside_words) return includes_outside();
  return !looks_like_macro(macro.name()) || is_in_sorted(macro.name(), *map_.outside_words);
}

Names UnitQueries::outside_line_macros() const {
  Names names;
  std::string_view rest = map_.outside_words ? std::string_view(*map_.outside_words) : "";
  while (rest.starts_with(evidence::kLineMacroMark)) {
    const size_t end = std::min(rest.find(' '), rest.size());
    names.push_back(rest.substr(1, end - 1));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return names;
}

std::set<std::string_view> UnitQueries::initialising() const {
  std::set<std::string_view> names;
  Names pending;
  for (const IndexedOutline* file : unit_) {
    for (const Entity* entity : file->initialising) {
      const std::string_view name = entity->owners.empty() ? entity->name() : entity->owners.back();
      names.insert(name);
      if (has(entity->head.words, "template")) pending.push_back(name);
    }
  }
  // A function that is always compiled instantiates what it uses, whoever calls it.
  for (std::set<std::string_view> seen; !pending.empty();) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (!seen.insert(name).second) continue;
    names.insert(name);
    for (const IndexedOutline* file : unit_) {
      for (const auto& [user, in_head] : file->uses_of(name)) {
        if (user->linked && !has(user->head.words, "template") && !has(user->head.words, "auto"))
          continue;
        pending.insert(pending.end(), user->names.begin(), user->names.end());
        pending.insert(pending.end(), user->owners.begin(), user->owners.end());
      }
    }
  }
  return names;
}

bool UnitQueries::is_exported(const Entity& constant) const {
  const Names& words = constant.head.words;
  if (!constant.linked || has(words, "__device__") || has(words, "__constant__") ||
      has(words, "__shared__"))
    return false;
  const auto all = definitions_of(constant.name());
  return constant.exported || object_.source.ends_with(".c") ||
         any(all, [](auto* other) { return has(other->head.words, "extern"); });
}

}  // namespace whittle::lang::cpp
