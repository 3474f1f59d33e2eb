#include "lang/python/readers.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <unordered_set>

#include "base/budget.h"
#include "base/path.h"
#include "base/text.h"
#include "lang/python/words.h"

namespace whittle::lang::python {
namespace {

using Mentions = std::vector<Mention>;
using Role = Entity::Role;

std::string key_of(char kind, std::string_view first, std::string_view second = "") {
  Budget::spend(100 + 10 * (first.size() + second.size()));
  return std::string(1, kind).append(first).append(1, '\0').append(second);
}

bool mentions(const Mentions& all, std::string_view names) {
  return any(all, [names](const Mention& one) { return is_one_of(one.name, names); });
}

bool mentions_attribute(const Mentions& all, std::string_view name) {
  return any(all, [name](const Mention& one) { return one.attribute && one.name == name; });
}

class ReaderFinder {
 public:
  ReaderFinder(std::string_view path, const Outline& outline, bool all_globals, const Emit& emit)
      : path_(path), all_globals_(all_globals), emit_(emit) {
    for (const Entity& entity : outline.entities) {
      if (!entity.owners.empty()) continue;
      globals_.insert(entity.names.begin(), entity.names.end());
      const std::string_view module = entity.loads.module;
      if (!module.empty()) {
        imported_[entity.name()] =
            entity.loads.name.empty() ? module.substr(module.rfind('.') + 1) : entity.loads.name;
      }
      if (entity.role == Role::Class || entity.role == Role::Function)
        defined_.insert(entity.name());
      if (entity.role != Role::Class) continue;
      if (entity.derived) derived_.insert(entity.name());
      if (entity.is_metaclass()) metaclasses_.insert(entity.name());
    }
    all_globals_ = all_globals_ || globals_.contains("*");
  }

  void add_head(const Entity& entity) {
    if (entity.role == Role::Import && !entity.conditional)
      emit_(import_key(entity.loads.module, ""), Use::Exists, "");
    if (entity.nested || entity.role == Role::Import) return;
    if (!entity.loads.module.empty()) return add_import(entity);
    if (entity.owners.empty() && entity.role != Role::Constant && entity.role != Role::Opaque)
      emit_(defined_key(entity.name()), Use::Exists, "");
    for (const Mention& mention : entity.head.mentions) {
      if (entity.function.triton && mention.how != Mention::How::Called)
        emit_(tuning_key(mention.name), Use::Kernel, qualified_name(entity));
    }
    const Use use = use_in_head(entity);
    for (const std::string_view name : bound_by(entity)) {
      add_mentions(entity.head.mentions, name, use);
      add_mentions(entity.annotations, name, entity.escapes ? Use::Evaluated : Use::Annotation);
    }
  }

  void add_body(const Entity& entity, const std::string& name) {
    const bool kernel = entity.role == Role::Kernel;
    add_mentions(entity.body.mentions, name, kernel ? Use::Kernel : Use::Read);
    if (entity.name() == "__init_subclass__" ||
        (!entity.owners.empty() && metaclasses_.contains(entity.owners.front()))) {
      for (const std::string_view owner :
           {std::string_view(), entity.owners.empty() ? "*" : entity.owners.back()})
        emit_(attribute_key(std::string(kFindsSubclasses).append(owner)), Use::Read, name);
    }
  }

 private:
  static Names bound_by(const Entity& entity) {
    if (!entity.owners.empty()) return {entity.owners.front()};
    return entity.names.empty() ? Names{""} : entity.names;
  }

  Use use_in_head(const Entity& entity) const {
    const bool calls = any(entity.head.mentions,
                           [](auto& mention) { return mention.how == Mention::How::Called; });
    if (entity.role == Role::Class && !entity.escapes && !calls) return Use::Base;
    const bool field = entity.role == Role::Constant && !entity.owners.empty() &&
                       (entity.owners.size() > 1 || derived_.contains(entity.owners.front()));
    if (!entity.inert || entity.dotted_value || field || entity.names.empty())
      return mentions(entity.head.mentions, "__doc__ getdoc") ? Use::Documented : Use::Evaluated;
    return entity.role == Role::Constant && entity.owners.empty() ? Use::Alias : Use::Default;
  }

  void add_import(const Entity& entity) {
    const std::string& module = entity.loads.module;
    const std::string_view name = entity.loads.name;
    const std::string_view real =
        name.empty() ? std::string_view(module).substr(module.rfind('.') + 1) : name;
    if (real != entity.name()) emit_(alias_key(real), Use::Exists, entity.name());
    if (name.empty()) return;
    std::string_view stem = std::string_view(module).substr(module.rfind('.') + 1);
    if (stem.empty()) {
      std::string_view folder = path_;
      for (size_t up = 0; up < module.size(); ++up) folder = parent_of(folder);
      stem = name_of(folder);
    }
    emit_(key_of('f', stem, name),
          name == "*"          ? Use::Star
          : entity.conditional ? Use::Evaluated
                               : Use::Alias,
          bound_by(entity).front());
    if (!entity.conditional && !module.starts_with('.'))
      emit_(import_key(module, name), Use::Exists, "");
  }

  // The stand-in for a mention by which code reaches names that it does not spell; or "".
  std::string_view stand_in(const Mentions& all, size_t at) const {
    const Mention& mention = all[at];
    // Looking into a function or class of a known name is a mention of that name.
    if (mention.name == kReadsDocstrings || mention.name == kReadsSignatures)
      return defined_.contains(all[at + 1].name) || imported_.contains(all[at + 1].name)
                 ? ""
                 : mention.name;
    if (mention.name == "render_doc" ||
        (mention.name == "help" && mention.how == Mention::How::Called))
      return kReadsDocstrings;
    if (is_one_of(mention.name, "co_argcount co_kwonlyargcount co_varnames co_flags"))
      return kReadsSignatures;
    // With a literal name the string is a mention of its own.
    if (is_one_of(mention.name, "attrgetter methodcaller") && at + 1 < all.size() &&
        (mention.attribute || imported_.contains(mention.name) || globals_.contains("*") ||
         mentions_attribute(all, mention.name)) &&
        !all[at + 1].attribute)
      return kReflects;
    if (mention.name != kReadsDictOfName) return "";
    // The recorder sees which modules such a function imports.
    if (mentions(all, "import_module __import__") && !mentions(all, "modules")) return "";
    const std::string owner = lower(all[at + 1].name);
    const bool module = imported_.contains(all[at + 1].name) || owner.ends_with("mod") ||
                        is_one_of(owner, "m module pkg package") || mentions(all, "modules");
    return module ? kReflects : "";
  }

  // The keys by which an attribute is found that can only be some module's.
  void add_module_mentions(const Mentions& all, std::string_view name, Use use) {
    std::set<std::string_view> local;  // what the code itself imports
    for (const Mention& mention : all) {
      if (mention.in_import) local.insert(mention.name);
    }
    const auto is_imported = [&](std::string_view word) {
      return !word.empty() &&
             (imported_.contains(word) || local.contains(word) || globals_.contains("*"));
    };
    const bool uses_table =
        mentions(all, "getmodule __import__") || any(all, [&](auto& mention) {
          return mention.name == "modules" &&
                 (mention.owner == "sys" || (!mention.attribute && imported_.contains("modules")));
        });
    if (uses_table && mentions(all, "__name__")) emit_(escape_key(stem_of(path_)), Use::Exists, "");
    std::set<std::pair<std::string, Use>> keys;
    for (const Mention& mention : all) {
      const bool bound =
          !mention.in_import && is_imported(mention.attribute ? mention.first : mention.name);
      if (mention.is_last && mention.how != Mention::How::Called && (bound || mention.in_string))
        keys.emplace(escape_key(mention.name), Use::Exists);
      if (mention.is_alias) emit_(alias_key(mention.owner), Use::Exists, mention.name);
      if (!mention.attribute || mention.is_alias) continue;
      const Use how = use_of(mention, use);
      // A quoted annotation names one of the module's own.
      if (mention.in_string && (globals_.contains(mention.name) || globals_.contains("*")))
        keys.emplace(member_key(stem_of(path_), mention.name), how);
      if (uses_table || (mention.in_import && mention.owner.empty())) {
        keys.emplace(member_key("", mention.name), how);
      } else if (bound || mention.in_import || (mention.in_string && !mention.owner.empty())) {
        keys.emplace(member_key(mention.owner, mention.name), how);
      }
    }
    for (const auto& [key, how] : keys) emit_(key, how, how == Use::Exists ? "" : name);
  }

  static Use use_of(const Mention& mention, Use use) {
    if (use != Use::Read) return use;
    return mention.how == Mention::How::Called    ? Use::Call
           : mention.how == Mention::How::Indexed ? Use::Launch
                                                  : use;
  }

  void add_mentions(const Mentions& all, std::string_view name, Use use) {
    const bool compiles = !mentions(all, "triton") && any(all, [](const Mention& mention) {
      return names_compiler(mention.name) || mention.name == "co_code";
    });
    std::vector<std::tuple<std::string_view, bool, Use>> found;
    std::set<std::string_view> values;
    for (size_t i = 0; i < all.size(); ++i) {
      const Mention& mention = all[i];
      if (const std::string_view special = stand_in(all, i); !special.empty())
        found.emplace_back(special, true, use);
      if (mention.name == kReadsDocstrings || mention.name == kReadsSignatures) continue;
      if (const auto module = imported_.find(mention.name);
          module != imported_.end() && !mention.attribute && mention.how == Mention::How::Passed)
        values.insert(module->second);
      if (!mention.attribute && !all_globals_ && !globals_.contains(mention.name)) continue;
      found.emplace_back(mention.name, mention.attribute, use_of(mention, use));
      if (compiles && mention.how != Mention::How::Called)
        emit_(compiled_key(mention.name), use, name);
    }
    for (const std::string_view stem : values) emit_(key_of('v', stem), use, name);
    add_module_mentions(all, name, use);
    std::sort(found.begin(), found.end());
    found.erase(std::unique(found.begin(), found.end()), found.end());
    for (const auto& [word, attribute, how] : found)
      emit_(attribute ? attribute_key(word) : global_key(path_, word), how, name);
  }

  std::string_view path_;
  bool all_globals_;
  const Emit& emit_;
  std::unordered_set<std::string_view> globals_;
  std::map<std::string_view, std::string_view> imported_;  // to the last name of what it is
  std::set<std::string_view> defined_;
  std::set<std::string_view> derived_;
  std::set<std::string_view> metaclasses_;
};

}  // namespace

std::string_view stem_of(std::string_view path) {
  const std::string_view name = name_of(path);
  return name == "__init__.py" ? name_of(parent_of(path)) : name.substr(0, name.find('.'));
}

std::string global_key(std::string_view path, std::string_view name) {
  return key_of('g', path, name);
}
std::string attribute_key(std::string_view name) { return key_of('a', name); }
std::string member_key(std::string_view owner, std::string_view name) {
  return key_of('m', owner, name);
}
std::string alias_key(std::string_view name) { return key_of('s', name); }
std::string escape_key(std::string_view name) { return key_of('e', name); }
std::string from_key(std::string_view path, std::string_view name) {
  return key_of('f', stem_of(path), name);
}
std::string value_key(std::string_view path) { return key_of('v', stem_of(path)); }
std::string compiled_key(std::string_view name) { return key_of('c', name); }
std::string tuning_key(std::string_view name) { return key_of('t', name); }
std::string defined_key(std::string_view name) { return key_of('d', name); }
std::string import_key(std::string_view module, std::string_view name) {
  return key_of('i', module, name);
}

std::string qualified_name(const Entity& entity) {
  std::string name;
  for (const std::string_view owner : entity.owners) name.append(owner).append(".");
  return name.append(entity.name());
}

Reader reader_of(std::string_view module, const Entity& entity) {
  if (entity.role == Role::Function || entity.role == Role::Kernel)
    return {module, qualified_name(entity), Use::Read};
  const bool is_alias = !entity.loads.module.empty() && entity.owners.empty();
  return {module, std::string(entity.owners.empty() ? entity.name() : entity.owners.front()),
          is_alias ? Use::Alias : Use::Evaluated};
}

std::pair<size_t, size_t> own_tokens(const Entity& entity) {
  const bool has_block = entity.role == Role::Class || entity.clause;
  return {entity.first_token, has_block ? entity.head_end : entity.end};
}

void find_readers_in_bodies(std::string_view path, const Outline& outline,
                            const std::function<bool(const std::string&)>& wanted,
                            const Emit& emit) {
  ReaderFinder finder(path, outline, false, emit);
  for (const Entity& entity : outline.entities) {
    if (entity.role != Role::Function) continue;
    if (const std::string name = qualified_name(entity); wanted(name))
      finder.add_body(entity, name);
  }
}

void find_readers(std::string_view path, const Outline& outline, bool all_globals,
                  const std::function<bool(const std::string&)>& wanted, const Emit& emit) {
  if (!outline.failure.empty()) emit(attribute_key(kReflects), Use::Evaluated, "");
  ReaderFinder finder(path, outline, all_globals, emit);
  for (const Entity& entity : outline.entities) {
    finder.add_head(entity);
    if (entity.role != Role::Kernel && entity.role != Role::Function) continue;
    const std::string name = qualified_name(entity);
    if (entity.role == Role::Kernel || wanted(name)) finder.add_body(entity, name);
  }
}

}  // namespace whittle::lang::python
